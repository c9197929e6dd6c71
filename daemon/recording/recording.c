#include "daemon/recording/recording.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/version.h"
#include "daemon/encoder/frame_slices.h"
#include "daemon/recording/settings.h"
#include "daemon/recording/subscription.h"
#include "protos/message.h"
#include "protos/vocabulary.h"

/* Writes come with drains, so this leaves at most 700 ms between them. */
#define WRITE_PERIOD_NS (400 * NS_PER_MS)
#define WRITE_SIZE ((size_t)64 * 1024)

/* Several sources of a GPU notice one reset, and a rule may fire at every tick. */
#define SAME_RESET_NS NS_PER_S
#define SAME_TRIGGER_NS (10 * NS_PER_MS)

struct recording *recording_create(const Gputap__Settings *settings, struct inventory *inventory,
				   bool has_frames, struct problem *problem)
{
	struct recording *recording = xcalloc(1, sizeof(*recording));
	recording->settings = message_copy(&settings->base);
	selection_init(&recording->selection, recording->settings, inventory);
	if (settings_check(recording, has_frames, problem))
		return recording;
	recording_destroy(recording);
	return NULL;
}

void recording_destroy(struct recording *recording)
{
	if (!recording)
		return;
	if (recording->sink)
		recording->sink->ops->destroy(recording->sink);
	encoder_finish(&recording->encoder);
	selection_finish(&recording->selection);
	rules_finish(&recording->rules);
	array_finish(&recording->subscriptions);
	array_finish(&recording->described_ids);
	message_destroy(recording->settings);
	free(recording);
}

void recording_begin(struct recording *recording, struct sink *sink)
{
	const Gputap__Settings *settings = recording->settings;
	recording->sink = sink;
	recording->start_ns = clock_now_ns();
	recording->start_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
	encoder_init(&recording->encoder, !sink->ops->take_counters);
	recording->encoder.period_ns = settings->period_ns;

	struct utsname system;
	uname(&system);
	struct recording_event event = {
		CATEGORY_RECORDING,
		"Recording",
		{ NUMBER_NOTE("format", TRACE_FORMAT_VERSION), TEXT_NOTE("version", GPUTAP_VERSION),
		  TEXT_NOTE("host", system.nodename), TEXT_NOTE("kernel", system.release),
		  NUMBER_NOTE("period_ns", settings->period_ns),
		  TEXT_NOTE("counters", settings->counters ? settings->counters : "default") },
	};
	encoder_add_fact(&recording->encoder, recording->start_ns, &event);
}

bool recording_uses_own_track(const struct recording *recording, const struct counter_spec *spec)
{
	return !recording->sink->ops->take_counters &&
	       (strcmp(spec->name, NAME_FREQUENCY) == 0 || strcmp(spec->name, NAME_MEMORY) == 0);
}

static void add_gpu_facts(struct recording *recording, const struct gpu *gpu, int64_t time_ns)
{
	const struct gpu_identity *identity = &gpu->identity;
	struct recording_event event = {
		CATEGORY_GPU,
		identity->name,
		{ NUMBER_NOTE("gpu_id", gpu->id), TEXT_NOTE("driver", identity->driver),
		  TEXT_NOTE("bus_id", identity->bus_id) },
	};
	encoder_add_fact(&recording->encoder, time_ns, &event);

	array_for_each(const struct obstacle, obstacle, &gpu->obstacles) {
		event = (struct recording_event){
			CATEGORY_OBSTACLE,
			obstacle->source,
			{ NUMBER_NOTE("gpu_id", gpu->id), TEXT_NOTE("reason", obstacle->reason),
			  TEXT_NOTE("fix", obstacle->fix) },
		};
		encoder_add_fact(&recording->encoder, time_ns, &event);
	}
}

/* A second spec for an id is an import error, so a GPU that returns is not described again. */
static bool needs_spec(struct recording *recording, const struct counter_choice *choice)
{
	if (!choice->id || recording_uses_own_track(recording, &choice->counter->spec))
		return false;
	array_for_each(uint32_t, id, &recording->described_ids) {
		if (*id == choice->id)
			return false;
	}
	array_append(&recording->described_ids, &choice->id, sizeof(choice->id));
	return true;
}

static void add_subscription(struct recording *recording, struct sampled_source *sampled,
			     struct array *to_describe)
{
	bool is_plain_series = recording->sink->ops->take_counters != NULL;
	struct array chosen = { 0 }, usable = { 0 };
	selection_choose(&recording->selection, sampled->source, &chosen);
	array_for_each(const struct counter_choice, choice, &chosen) {
		if (is_plain_series && (!choice->id || sampled->source->reports_changes))
			continue;
		array_append(&usable, choice, sizeof(*choice));
		if (needs_spec(recording, choice))
			array_append(to_describe, choice, sizeof(*choice));
	}
	if (usable.size)
		array_add_pointer(&recording->subscriptions,
				  subscription_create(recording, sampled, &usable));
	array_finish(&chosen);
	array_finish(&usable);
}

static void count_counters(struct recording *recording)
{
	size_t count = 0;
	array_for_each(struct subscription *, subscription, &recording->subscriptions)
		count += (*subscription)->sampled->source->reports_changes
				 ? 0
				 : (*subscription)->counter_count;
	recording->counter_count = MAX(recording->counter_count, (uint32_t)count);
}

void recording_add_device(struct recording *recording, struct sampled_device *device)
{
	if (!selection_has_gpu(&recording->selection, device->gpu->id))
		return;
	add_gpu_facts(recording, device->gpu, clock_now_ns());

	struct array to_describe = { 0 };
	for (size_t i = 0; i < device->source_count; i++)
		add_subscription(recording, &device->sources[i], &to_describe);
	count_counters(recording);
	if (to_describe.size) {
		struct pool pool = { 0 };
		encoder_add_descriptor(&recording->encoder, device->gpu->id,
				       descriptor_build(&pool, &to_describe));
		pool_finish(&pool);
	}
	array_finish(&to_describe);
}

/* Ticks are those of the source that has had the most, which is the quickest one. */
static void count_ticks(struct recording *recording)
{
	struct recording_cost *cost = &recording->encoder.cost;
	array_for_each(struct subscription *, item, &recording->subscriptions) {
		const struct subscription *subscription = *item;
		cost->ticks = MAX(cost->ticks, subscription->ticks);
		cost->missed_ticks =
			MAX(cost->missed_ticks, (uint64_t)(subscription->missed_ns /
							   subscription_period_ns(subscription)));
	}
}

/* A NULL device stands for all of them. */
static void remove_subscriptions(struct recording *recording, const struct sampled_device *device,
				 int64_t time_ns, const char *reason)
{
	count_ticks(recording);
	struct subscription **subscriptions = recording->subscriptions.data;
	for (size_t i = array_count(&recording->subscriptions, struct subscription *); i > 0; i--) {
		struct subscription *subscription = subscriptions[i - 1];
		if (!device || subscription->sampled->device == device) {
			array_remove_pointer(&recording->subscriptions, subscription);
			subscription_destroy(subscription, time_ns, reason);
		}
	}
}

void recording_remove_device(struct recording *recording, const struct sampled_device *device,
			     const char *reason)
{
	remove_subscriptions(recording, device, clock_now_ns(), reason);
}

static void hand_to_sink(struct recording *recording, int64_t time_ns, bool is_last)
{
	struct encoder *encoder = &recording->encoder;
	count_ticks(recording);
	encoder->cost.time_ns = time_ns;
	encoder->cost.dropped = recording->dropped;
	encoder->cost.cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - recording->start_cpu_ns;
	encoder_close_runs(encoder);
	encoder_write_cost(encoder, is_last, &encoder->out);

	struct sink *sink = recording->sink;
	if (!sink->has_failed)
		sink->ops->write(sink, encoder, encoder->out.bytes.data, encoder->out.bytes.size);
	if (!sink->has_failed)
		recording->bytes += encoder->out.bytes.size;
	encoder->out.bytes.size = 0;
}

void recording_write(struct recording *recording, bool at_once)
{
	struct sink *sink = recording->sink;
	int64_t now_ns = clock_now_ns();
	bool is_due = at_once || recording->is_triggered || sink->ops->take_counters ||
		      now_ns - recording->encoder.cost.time_ns >= WRITE_PERIOD_NS ||
		      recording->encoder.out.bytes.size >= WRITE_SIZE;
	if (is_due && !recording->sink_is_full)
		hand_to_sink(recording, now_ns, false);
	if (recording->is_triggered && sink->ops->save_history)
		sink->ops->save_history(sink, &recording->encoder);
	recording->is_triggered = false;
	recording->sink_is_full = sink->ops->backlog(sink) > SINK_MAX_BACKLOG;
}

void recording_end(struct recording *recording)
{
	struct encoder *encoder = &recording->encoder;
	int64_t end_ns = recording->stop_ns;
	const char *gap_reason = NULL;
	array_for_each(struct subscription *, subscription, &recording->subscriptions) {
		end_ns = MAX(end_ns, (*subscription)->last_ns + 1);
		if ((*subscription)->gaps->gap.reason[0])
			gap_reason = (*subscription)->gaps->gap.reason;
	}
	if (!recording->has_data && !recording->settings->watch)
		problem_set(&recording->failure, false,
			    "nothing was recorded: %s. Run `gputap doctor` to see why",
			    gap_reason ? gap_reason
			    : recording->counter_count
				    ? "no counter gave a value in that time"
				    : "there is no GPU counter, and no app drew a frame");

	remove_subscriptions(recording, NULL, end_ns, NULL);
	array_for_each(struct trace_track *, track, &encoder->system->tracks)
		encoder_set_gap(encoder, *track, end_ns, &(struct gap_slice){ 0 });
	hand_to_sink(recording, end_ns, true);
	if (recording->is_triggered && recording->sink->ops->save_history)
		recording->sink->ops->save_history(recording->sink, encoder);
}

void recording_add_instant(struct recording *recording, int64_t time_ns,
			   const struct recording_event *event)
{
	struct encoder *encoder = &recording->encoder;
	if (encoder->out.bytes.size > SINK_MAX_BACKLOG)
		recording->dropped++;
	else
		packets_add_instant(&encoder->out, time_ns, encoder->events_track, event);
}

void recording_add_frame(struct recording *recording, const struct frame *frame)
{
	if (frame->cpu_begin_ns < recording->start_ns)
		return;
	if (recording->sink_is_full || !encoder_add_frame(&recording->encoder, frame)) {
		recording->dropped++;
		return;
	}
	recording->frames += !frame->pass_name;
	recording->has_data = true;
	recording_fire(recording, rules_check_frame(&recording->rules, frame),
		       frame->cpu_begin_ns + frame->cpu_ns);
}

/* The trace cannot show a frame that has yet to end, so the trigger says whose it is. */
void recording_note_unfinished(struct recording *recording, int32_t pid, int64_t since_ns)
{
	if (since_ns < recording->start_ns)
		return;
	int64_t now_ns = clock_now_ns();
	const struct rule *rule = rules_check_unfinished(&recording->rules, since_ns, now_ns);
	if (!rule)
		return;
	const struct encoder_process *process = encoder_find_process(&recording->encoder, pid);
	char *name = xasprintf("%s: %s (%d) has not finished a frame", rule->text,
			       process ? process->name : "an app", pid);
	struct recording_event event = { CATEGORY_TRIGGER,
					 name,
					 { NUMBER_NOTE("unfinished_pid", pid) } };
	recording->is_triggered = true;
	recording_add_instant(recording, now_ns, &event);
	free(name);
}

void recording_note_reset(struct recording *recording, uint32_t gpu_id, int64_t time_ns)
{
	if (gpu_id == recording->last_reset_gpu && recording->last_reset_ns &&
	    time_ns - recording->last_reset_ns < SAME_RESET_NS)
		return;
	recording->last_reset_ns = time_ns;
	recording->last_reset_gpu = gpu_id;
	struct recording_event event = { CATEGORY_DEVICE,
					 DEVICE_RESET,
					 { NUMBER_NOTE("gpu_id", gpu_id) } };
	recording_add_instant(recording, time_ns, &event);
	recording_fire(recording, rules_find(&recording->rules, RULE_RESET), time_ns);
}

void recording_trigger(struct recording *recording, const char *name, int64_t time_ns)
{
	recording->is_triggered = true;
	recording_add_instant(
		recording, time_ns,
		&(struct recording_event){ .category = CATEGORY_TRIGGER, .name = name });
}

void recording_fire(struct recording *recording, const struct rule *rule, int64_t time_ns)
{
	if (!rule ||
	    (recording->is_triggered && time_ns - recording->last_trigger_ns < SAME_TRIGGER_NS))
		return;
	recording->last_trigger_ns = time_ns;
	recording_trigger(recording, rule->text, time_ns);
}
