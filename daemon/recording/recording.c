#include "daemon/recording/recording.h"

#include <stdlib.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/version.h"
#include "daemon/recording/admission.h"
#include "daemon/recording/settings.h"
#include "daemon/recording/subscription.h"
#include "protos/message.h"
#include "protos/vocabulary.h"

/* Several sources of a GPU notice one reset, and a rule may fire at every tick. */
#define SAME_RESET_NS NS_PER_S
#define SAME_TRIGGER_NS (10 * NS_PER_MS)

const char *recording_kind_name(enum recording_kind kind)
{
	static const char *const names[] = {
		[RECORDING_FOREGROUND] = "foreground",
		[RECORDING_BACKGROUND] = "background",
		[RECORDING_WATCH] = "watch",
		[RECORDING_PERFETTO] = "perfetto",
		[RECORDING_LIVE] = "live",
	};
	return names[kind];
}

struct recording *recording_create(const Gputap__Settings *settings, struct inventory *inventory,
				   bool has_frames, struct problem *problem)
{
	struct recording *recording = xcalloc(1, sizeof(*recording));
	recording->settings = message_copy(&settings->base);
	selection_init(&recording->selection, recording->settings, inventory);
	if (settings_check(&recording->selection, &recording->rules, has_frames, problem) &&
	    admission_check(&recording->selection, problem))
		return recording;
	recording_destroy(recording);
	return NULL;
}

void recording_destroy(struct recording *recording)
{
	if (!recording)
		return;
	if (recording->consumer)
		recording->consumer->ops->destroy(recording->consumer);
	selection_finish(&recording->selection);
	rules_finish(&recording->rules);
	processes_finish(&recording->processes);
	array_finish(&recording->subscriptions);
	array_finish(&recording->trigger_owners);
	message_destroy(recording->settings);
	free(recording);
}

void recording_begin(struct recording *recording, enum recording_kind kind,
		     struct consumer *consumer)
{
	const Gputap__Settings *settings = recording->settings;
	recording->kind = kind;
	recording->consumer = recording->processes.consumer = consumer;
	recording->start_ns = clock_now_ns();
	recording->start_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
	consumer->ops->begin(consumer, settings->period_ns);

	struct utsname system;
	uname(&system);
	struct recording_event fact = {
		CATEGORY_RECORDING,
		"Recording",
		{ NUMBER_NOTE("format", TRACE_FORMAT_VERSION), TEXT_NOTE("version", GPUTAP_VERSION),
		  TEXT_NOTE("host", system.nodename), TEXT_NOTE("kernel", system.release),
		  NUMBER_NOTE("period_ns", settings->period_ns),
		  TEXT_NOTE("counters", settings->counters ? settings->counters : "default"),
		  TEXT_NOTE("app", settings->app) },
	};
	consumer_add_fact(recording->consumer, recording->start_ns, &fact);
	if (settings->command)
		processes_begin_command(&recording->processes, settings->command->program,
					settings->command->id, recording->client_pid);
}

void recording_add_instant(struct recording *recording, int64_t time_ns,
			   const struct recording_event *event)
{
	if (!recording->consumer->ops->take_event(recording->consumer, time_ns, event))
		recording->cost.dropped++;
}

/* Returns false if the owner has had a trigger since the last flush. */
static bool add_trigger_owner(struct recording *recording, int64_t owner)
{
	array_for_each(const int64_t, known, &recording->trigger_owners) {
		if (*known == owner)
			return false;
	}
	array_append(&recording->trigger_owners, &owner, sizeof(owner));
	return true;
}

void recording_trigger(struct recording *recording, const char *name, int64_t time_ns)
{
	struct recording_event event = { .category = CATEGORY_TRIGGER, .name = name };
	add_trigger_owner(recording, OWNER_DAEMON);
	recording_add_instant(recording, time_ns, &event);
}

static void fire(struct recording *recording, const struct watch_rule *rule, int64_t owner,
		 int64_t time_ns)
{
	if (!rule || (!add_trigger_owner(recording, owner) &&
		      time_ns - recording->last_trigger_ns < SAME_TRIGGER_NS))
		return;
	struct recording_event event = { .category = CATEGORY_TRIGGER, .name = rule->text };
	recording->last_trigger_ns = time_ns;
	recording_add_instant(recording, time_ns, &event);
}

static void on_rule(void *data, const struct watch_rule *rule, int64_t time_ns)
{
	fire(data, rule, OWNER_DAEMON, time_ns);
}

static void on_reset(void *data, uint32_t gpu_id, int64_t time_ns)
{
	struct recording *recording = data;
	if (gpu_id == recording->last_reset_gpu && recording->last_reset_ns &&
	    time_ns - recording->last_reset_ns < SAME_RESET_NS)
		return;
	recording->last_reset_ns = time_ns;
	recording->last_reset_gpu = gpu_id;
	struct recording_event event = { CATEGORY_DEVICE,
					 DEVICE_RESET,
					 { NUMBER_NOTE("gpu_id", gpu_id) } };
	recording_add_instant(recording, time_ns, &event);
	on_rule(recording, rules_find(&recording->rules, RULE_RESET), time_ns);
}

static void add_obstacle(struct recording *recording, const struct gpu *gpu, const char *source,
			 const char *reason, const char *fix)
{
	struct recording_event fact = {
		CATEGORY_OBSTACLE,
		source,
		{ NUMBER_NOTE("gpu_id", gpu->id), TEXT_NOTE("reason", reason),
		  TEXT_NOTE("fix", fix) },
	};
	consumer_add_fact(recording->consumer, clock_now_ns(), &fact);
}

/* Android closes many files at once, which make one note. */
static void add_obstacles(struct recording *recording, const struct gpu *gpu)
{
	array_for_each(const struct obstacle, obstacle, &gpu->obstacles) {
		if (!obstacle->is_policy && !obstacle->is_quiet)
			add_obstacle(recording, gpu, obstacle->source, obstacle->reason,
				     obstacle->fix);
	}
	char *closed = gpu_list_closed(gpu);
	if (closed)
		add_obstacle(recording, gpu, "Closed by Android", closed, POLICY_FIX);
	free(closed);
}

/* Adds the source's chosen counters that the consumer wants. */
static void choose(struct recording *recording, struct source *source, struct array *choices)
{
	const struct consumer_ops *ops = recording->consumer->ops;
	struct array chosen = { 0 };
	selection_choose(&recording->selection, source, &chosen);
	array_for_each(const struct counter_choice, choice, &chosen) {
		if (!ops->wants || ops->wants(choice))
			array_append(choices, choice, sizeof(*choice));
	}
	array_finish(&chosen);
}

static void describe_gpu(struct recording *recording, const struct gpu *gpu)
{
	const struct gpu_identity *identity = &gpu->identity;
	struct recording_event fact = {
		CATEGORY_GPU,
		identity->name,
		{ NUMBER_NOTE("gpu_id", gpu->id), TEXT_NOTE("driver", identity->driver),
		  TEXT_NOTE("bus_id", identity->bus_id) },
	};
	consumer_add_fact(recording->consumer, clock_now_ns(), &fact);
	add_obstacles(recording, gpu);

	struct array choices = { 0 };
	array_for_each(struct source *, source, &gpu->sources)
		choose(recording, *source, &choices);
	recording->consumer->ops->add_gpu(recording->consumer, gpu, &choices);
	array_finish(&choices);
}

static void subscribe(struct recording *recording, struct sampled_source *sampled)
{
	const struct subscriber subscriber = {
		.consumer = recording->consumer,
		.processes = &recording->processes,
		.rules = &recording->rules,
		.period_ns = recording->settings->period_ns,
		.on_rule = on_rule,
		.on_reset = on_reset,
		.data = recording,
	};
	struct source *source = sampled->source;
	struct array choices = { 0 };
	choose(recording, source, &choices);
	if (!choices.size)
		return;
	struct subscription *subscription = subscription_create(&subscriber, sampled, &choices);
	array_add_pointer(&recording->subscriptions, subscription);
	array_finish(&choices);
	/* A live table must not force its long period on the recordings that follow it. */
	if (source->is_fixed_while_open && recording->kind == RECORDING_LIVE)
		demand_add_period(&subscription->demand,
				  ((Gputap__Settings)GPUTAP__SETTINGS__INIT).period_ns);
	if (source->is_fixed_while_open && sampled->planned.period_ns &&
	    sampled->period_ns > MAX(subscriber.period_ns, source->min_period_ns))
		add_obstacle(recording, source->gpu, source->name,
			     "they have the longer period of a recording that began earlier",
			     "stop the recordings in `gputap status` first");
}

/* What the system did is recorded by default to explain the rest, and is no result by itself. */
static bool is_result(const struct recording *recording, const struct subscription *subscription)
{
	return subscription->out.source->gpu || recording->settings->counters;
}

void recording_add_device(struct recording *recording, struct sampled_device *device)
{
	if (device->gpu && !selection_has_gpu(&recording->selection, device->gpu->id))
		return;
	if (device->gpu)
		describe_gpu(recording, device->gpu);
	for (size_t i = 0; i < device->source_count; i++)
		subscribe(recording, &device->sources[i]);

	size_t count = 0;
	array_for_each(struct subscription *, item, &recording->subscriptions) {
		if (is_result(recording, *item) && !(*item)->out.source->reports_changes)
			count += (*item)->counter_count;
	}
	recording->counter_count = MAX(recording->counter_count, (uint32_t)count);
}

/* Ticks are those of the source that has had the most, which is the quickest one. */
static void collect_counts(struct recording *recording)
{
	struct recording_cost *cost = &recording->cost;
	array_for_each(struct subscription *, item, &recording->subscriptions) {
		struct subscription *subscription = *item;
		int64_t missed = subscription->missed_ns / subscription_period_ns(subscription);
		cost->ticks = MAX(cost->ticks, subscription->ticks);
		cost->missed_ticks = MAX(cost->missed_ticks, (uint64_t)missed);
		cost->dropped += subscription->dropped;
		subscription->dropped = 0;
		recording->has_data |= subscription->has_data && is_result(recording, subscription);
	}
}

/* A NULL device stands for all of them. */
static void unsubscribe(struct recording *recording, const struct sampled_device *device,
			int64_t time_ns, const char *reason)
{
	collect_counts(recording);
	struct subscription **all = recording->subscriptions.data;
	for (size_t i = array_count(&recording->subscriptions, struct subscription *); i > 0; i--) {
		struct subscription *subscription = all[i - 1];
		if (!device || subscription->sampled->device == device) {
			array_remove_pointer(&recording->subscriptions, subscription);
			subscription_destroy(subscription, time_ns, reason);
		}
	}
}

void recording_remove_device(struct recording *recording, const struct sampled_device *device,
			     const char *reason)
{
	unsubscribe(recording, device, clock_now_ns(), reason);
}

static void flush(struct recording *recording, int64_t time_ns, bool is_urgent, bool is_last)
{
	collect_counts(recording);
	recording->cost.time_ns = time_ns;
	recording->cost.cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - recording->start_cpu_ns;
	struct consumer_flush flush = {
		.cost = recording->cost,
		.is_urgent = is_urgent,
		.trigger_owners = &recording->trigger_owners,
		.is_last = is_last,
	};
	if (recording->consumer->ops->flush)
		recording->consumer->ops->flush(recording->consumer, &flush);
	recording->trigger_owners.size = 0;
}

void recording_flush(struct recording *recording, bool is_urgent)
{
	flush(recording, clock_now_ns(), is_urgent, false);
}

void recording_stop(struct recording *recording)
{
	recording->state = RECORDING_AWAITS_SAMPLES;
	recording->stop_ns = clock_now_ns();
	array_for_each(struct subscription *, subscription, &recording->subscriptions)
		subscription_stop(*subscription, recording->stop_ns);
}

void recording_end_command(struct recording *recording, const Gputap__CommandEnd *end)
{
	if (end && end->kind_case == GPUTAP__COMMAND_END__KIND_EXIT_STATUS)
		recording->command_outcome =
			(struct event_note)NUMBER_NOTE("exit_status", end->exit_status);
	else if (end && end->kind_case == GPUTAP__COMMAND_END__KIND_SIGNAL)
		recording->command_outcome = (struct event_note)NUMBER_NOTE("signal", end->signal);
}

static const char *why_empty(const struct recording *recording)
{
	const char *reason = NULL;
	array_for_each(struct subscription *, subscription, &recording->subscriptions) {
		if ((*subscription)->gap_reason && is_result(recording, *subscription))
			reason = (*subscription)->gap_reason;
	}
	if (reason)
		return reason;
	if (recording->processes.refusal[0])
		return recording->processes.refusal;
	return recording->counter_count ? "no counter gave a value in that time"
					: "there is no GPU counter, and no app drew a frame";
}

void recording_end(struct recording *recording)
{
	array_for_each(struct subscription *, subscription, &recording->subscriptions)
		subscription_end(*subscription);
	collect_counts(recording);
	if (!recording->has_data && recording->kind != RECORDING_WATCH &&
	    recording->kind != RECORDING_LIVE)
		problem_set(&recording->failure, false,
			    "nothing was recorded: %s. Run `gputap doctor` to see why",
			    why_empty(recording));

	int64_t end_ns = recording->stop_ns;
	array_for_each(struct subscription *, subscription, &recording->subscriptions)
		end_ns = MAX(end_ns, (*subscription)->last_ns + 1);
	unsubscribe(recording, NULL, end_ns, NULL);
	processes_end_command(&recording->processes, end_ns, recording->command_outcome);
	flush(recording, end_ns, true, true);
	recording->state = RECORDING_AWAITS_CONSUMER;
}

void recording_add_frame(struct recording *recording, const struct frame *frame)
{
	struct consumer *consumer = recording->consumer;
	if (frame->cpu_begin_ns < recording->start_ns)
		return;
	fire(recording, rules_check_frame(&recording->rules, frame), frame->uid,
	     frame->cpu_begin_ns + MAX(frame->cpu_ns, 0));
	/* Whole frames are few and matter most, so they are offered even to a full consumer. */
	if ((consumer->is_full && frame->kind != FRAME_KIND_FRAME) ||
	    !consumer->ops->take_frame(consumer, frame)) {
		recording->cost.dropped++;
		return;
	}
	processes_note_frame(&recording->processes, frame);
	recording->frames += frame->kind == FRAME_KIND_FRAME;
	recording->submissions += frame->kind == FRAME_KIND_SUBMISSION;
	recording->has_data = true;
}

/* The trace cannot show a frame that has yet to end, so the trigger says whose it is. */
void recording_note_unfinished(struct recording *recording, int32_t pid, uint32_t uid,
			       int64_t since_ns)
{
	if (since_ns < recording->start_ns)
		return;
	int64_t now_ns = clock_now_ns();
	const struct watch_rule *rule =
		rules_check_unfinished(&recording->rules, uid, since_ns, now_ns);
	if (!rule)
		return;
	const struct recording_app *app = processes_find_app(&recording->processes, pid);
	char *name = xasprintf("%s: %s (%d) has not finished a frame", rule->text,
			       app ? app->name : "an app", pid);
	struct recording_event event = { CATEGORY_TRIGGER,
					 name,
					 { NUMBER_NOTE("unfinished_pid", pid) } };
	add_trigger_owner(recording, uid);
	recording_add_instant(recording, now_ns, &event);
	free(name);
}

void recording_end_frames(struct recording *recording, int32_t pid, bool has_exited)
{
	processes_forget_app(&recording->processes, pid);
	recording->consumer->ops->end_frames(recording->consumer, clock_now_ns(), pid, has_exited);
}
