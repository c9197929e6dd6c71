#include "daemon/engine.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "daemon/recording/settings.h"
#include "daemon/recording/subscription.h"
#include "probes/linux/process.h"
#include "protos/vocabulary.h"

#define STOPPING_POLL_NS NS_PER_MS
#define PROMPT_DRAIN_NS (250 * NS_PER_MS)
#define APPS_JOIN_NS (400 * NS_PER_MS)
#define DISPLAY_PATIENCE_NS (2 * NS_PER_S)
#define CONSUMER_PATIENCE_NS (5 * NS_PER_S)
#define SHORTEST_SUSPEND_NS (100 * NS_PER_MS)

static bool takes_samples(const struct recording *recording)
{
	return recording->state != RECORDING_AWAITS_CONSUMER;
}

static void on_record(void *data, const struct sampler_record *record)
{
	(void)data;
	array_for_each(struct subscription *, subscription, &record->sampled->subscriptions)
		subscription_take(*subscription, record);
}

static bool wants_frame(const struct recording *recording, const struct frame *frame)
{
	const char *app = recording->settings->app;
	return frame->api != FRAME_API_DISPLAY || !app || strcmp(app, frame->process_name) == 0;
}

static void on_frame(void *data, const struct frame *frame)
{
	struct engine *engine = data;
	array_for_each(struct recording *, recording, &engine->recordings) {
		if (takes_samples(*recording) && wants_frame(*recording, frame))
			recording_add_frame(*recording, frame);
	}
}

static void on_frames_dropped(void *data, uint64_t count)
{
	struct engine *engine = data;
	array_for_each(struct recording *, recording, &engine->recordings)
		(*recording)->cost.dropped += count;
}

static void on_unfinished_frame(void *data, int32_t pid, uint32_t uid, int64_t since_ns)
{
	struct engine *engine = data;
	array_for_each(struct recording *, recording, &engine->recordings) {
		if ((*recording)->state == RECORDING_RUNS)
			recording_note_unfinished(*recording, pid, uid, since_ns);
	}
}

static void on_app_refused(void *data, int32_t pid, const char *name, const char *reason)
{
	struct engine *engine = data;
	array_for_each(struct recording *, recording, &engine->recordings) {
		if (takes_samples(*recording))
			processes_note_refusal(&(*recording)->processes, pid, name, reason);
	}
}

static void on_app_left(void *data, int32_t pid)
{
	struct engine *engine = data;
	array_for_each(struct recording *, recording, &engine->recordings) {
		if (takes_samples(*recording))
			recording_end_frames(*recording, pid, process_has_exited(pid));
	}
}

static const struct frames_listener listener = {
	.frame = on_frame,
	.dropped = on_frames_dropped,
	.unfinished = on_unfinished_frame,
	.refused = on_app_refused,
	.process_left = on_app_left,
};

int engine_accept_frames(struct engine *engine, const char *socket_name)
{
	engine->frames = frame_server_create(engine->loop, socket_name, &listener, engine);
	if (!engine->frames) {
		int error = errno;
		problem_set(&engine->frames_problem, false, "cannot listen on %s: %s", socket_name,
			    strerror(error));
		return -error;
	}
	engine->apps_joined_ns = clock_now_ns() + APPS_JOIN_NS;
	format_into(engine->frames_socket, sizeof(engine->frames_socket), "%s", socket_name);
	return 0;
}

static void gather_demand(struct sampled_device *device)
{
	for (size_t i = 0; i < device->source_count; i++) {
		struct sampled_source *sampled = &device->sources[i];
		sampled->demand = (struct source_demand){ 0 };
		array_for_each(struct subscription *, subscription, &sampled->subscriptions) {
			if (!(*subscription)->stop_ns)
				demand_add(&sampled->demand, &(*subscription)->demand);
		}
	}
	device_demand_work_signals(device);
}

static void plan(struct engine *engine, bool reads_once_more)
{
	const struct array *gpus = inventory_devices(engine->inventory);
	struct array devices = { 0 };
	array_append(&devices, gpus->data, gpus->size);
	array_add_pointer(&devices, inventory_system(engine->inventory));
	array_for_each(struct sampled_device *, device, &devices)
		gather_demand(*device);
	sampler_plan(&engine->sampler, &devices, reads_once_more);
	array_finish(&devices);
}

static void note_device_event(struct recording *recording, const char *name, int64_t gpu_id)
{
	struct recording_event event = { CATEGORY_DEVICE, name, { NUMBER_NOTE("gpu_id", gpu_id) } };
	if (gpu_id == NO_NUMBER || selection_has_gpu(&recording->selection, (uint32_t)gpu_id))
		recording_add_instant(recording, clock_now_ns(), &event);
}

static void on_device_change(void *data, struct sampled_device *device, bool is_added,
			     bool is_renewal)
{
	struct engine *engine = data;
	if (!engine->recordings.size)
		return;
	sampler_drain(&engine->sampler);
	array_for_each(struct recording *, item, &engine->recordings) {
		struct recording *recording = *item;
		if (is_added ? recording->state != RECORDING_RUNS : !takes_samples(recording))
			continue;
		if (is_added)
			recording_add_device(recording, device);
		else
			recording_remove_device(recording, device,
						is_renewal ? "the driver's settings changed"
							   : "the GPU is gone");
		if (!is_renewal)
			note_device_event(recording, is_added ? DEVICE_ADDED : DEVICE_REMOVED,
					  device->gpu->id);
	}
	plan(engine, false);
}

static void notice_resume(struct engine *engine)
{
	int64_t suspended_ns = clock_offset_ns(CLOCK_MONOTONIC);
	bool has_resumed = suspended_ns - engine->suspended_ns > SHORTEST_SUSPEND_NS;
	engine->suspended_ns = suspended_ns;
	array_for_each(struct recording *, recording, &engine->recordings) {
		if (has_resumed && takes_samples(*recording)) {
			(*recording)->rules.excused_until_ns = clock_now_ns();
			if ((*recording)->consumer->ops->note_resume)
				(*recording)->consumer->ops->note_resume((*recording)->consumer);
			note_device_event(*recording, DEVICE_RESUMED, NO_NUMBER);
		}
	}
}

/* Tells the system's sources whose threads to follow. */
static void publish_interest(struct engine *engine)
{
	struct sampled_device *system = inventory_system(engine->inventory);
	if (!system || !system->source_count)
		return;
	struct array apps = { 0 }, ancestors = { 0 };
	array_for_each(struct recording *, recording, &engine->recordings) {
		const struct recording_processes *processes = &(*recording)->processes;
		array_for_each(const struct recording_app, app, &processes->apps)
			array_append(&apps, &app->pid, sizeof(app->pid));
		array_append(&ancestors, &processes->client_pid, sizeof(processes->client_pid));
	}
	device_set_interest(system, &apps, &ancestors);
	array_finish(&apps);
	array_finish(&ancestors);
}

/* Recordings that want different apps get any app's frames, and each keeps its own. */
static void follow_display(struct engine *engine)
{
	const char *package = NULL;
	array_for_each(struct recording *, recording, &engine->recordings) {
		const char *app = (*recording)->settings->app ? (*recording)->settings->app : "";
		/* Whoever records through traced has SurfaceFlinger's own data source. */
		if ((*recording)->kind != RECORDING_PERFETTO)
			package = !package || strcmp(package, app) == 0 ? app : "";
	}
	display_poller_follow(engine->display, package);
}

void engine_drain(struct engine *engine)
{
	notice_resume(engine);
	sampler_drain(&engine->sampler);
	if (engine->frames)
		frame_server_drain(engine->frames);
	publish_interest(engine);
}

static bool is_complete(struct recording *recording, int64_t now_ns)
{
	struct consumer *consumer = recording->consumer;
	bool is_busy = consumer->ops->is_busy && consumer->ops->is_busy(consumer);
	if (is_busy && now_ns - recording->stop_ns < CONSUMER_PATIENCE_NS)
		return false;
	if (consumer->has_failed)
		problem_set(&recording->failure, false, "%s", consumer->error);
	else if (is_busy)
		problem_set(&recording->failure, false, "the disk has yet to take the end of %s",
			    consumer->path);
	return true;
}

/* Apps' rings must not fill, and a rule must not fire late. */
static int64_t drain_period_ns(const struct engine *engine, const struct recording *recording)
{
	bool is_prompt = recording->kind == RECORDING_WATCH ||
			 recording->consumer->ops->is_prompt ||
			 recording->settings->expects_frames ||
			 (engine->frames && frame_server_client_count(engine->frames) > 0);
	return MIN(engine->sampler.drain_period_ns, is_prompt ? PROMPT_DRAIN_NS : INT64_MAX);
}

static bool awaits_display(const struct engine *engine, struct recording *recording, int64_t now_ns)
{
	if (display_poller_is_settled(engine->display))
		return false;
	if (now_ns - recording->stop_ns < DISPLAY_PATIENCE_NS)
		return true;
	processes_note_refusal(&recording->processes, 0, "", DISPLAY_IS_LATE);
	return false;
}

/* Returns when it next needs attention, or 0 once it is complete. */
static int64_t advance(struct engine *engine, struct recording *recording, bool is_settled)
{
	int64_t now_ns = clock_now_ns(), duration_ns = recording->settings->duration_ns;
	int64_t end_ns = duration_ns ? recording->start_ns + duration_ns : INT64_MAX;
	if (recording->state == RECORDING_RUNS) {
		recording_flush(recording, false);
		if (now_ns < end_ns && !recording->consumer->has_failed)
			return MIN(end_ns, now_ns + drain_period_ns(engine, recording));
		engine_stop(engine, recording);
	} else if (recording->state == RECORDING_AWAITS_SAMPLES && is_settled &&
		   !awaits_display(engine, recording, now_ns)) {
		recording_end(recording);
	}
	if (recording->state == RECORDING_AWAITS_CONSUMER && is_complete(recording, now_ns))
		return 0;
	return now_ns + MAX(STOPPING_POLL_NS, (now_ns - recording->stop_ns) / 8);
}

static void retire(struct engine *engine, struct recording *recording)
{
	array_remove_pointer(&engine->recordings, recording);
	if (recording->finished)
		recording->finished(recording->finished_data, recording);
	inventory_release(engine->inventory, &recording->hold);
	recording_destroy(recording);
	follow_display(engine);
	if (engine->frames && !engine->recordings.size)
		frame_server_set_recording(engine->frames, false);
}

static void on_timer(void *data, uint32_t events)
{
	(void)events;
	struct engine *engine = data;
	engine_drain(engine);

	/*
	 * A recording that stops in the loop below asks the sampler for last readings. Those that
	 * stopped earlier have had theirs, and must not wait for the new ones too.
	 */
	bool is_settled = sampler_is_settled(&engine->sampler);
	int64_t next_ns = INT64_MAX;
	for (size_t i = 0; i < array_count(&engine->recordings, struct recording *);) {
		struct recording *recording = ((struct recording **)engine->recordings.data)[i];
		int64_t wanted_ns = advance(engine, recording, is_settled);
		if (wanted_ns == 0) {
			retire(engine, recording);
		} else {
			next_ns = MIN(next_ns, wanted_ns);
			i++;
		}
	}
	if (next_ns != INT64_MAX)
		timer_set_no_later(engine->timer, next_ns);
}

struct engine *engine_create(struct loop *loop)
{
	struct engine *engine = xcalloc(1, sizeof(*engine));
	engine->loop = loop;
	engine->inventory = inventory_create(loop, on_device_change, engine);
	engine->timer = loop_timer(loop, on_timer, engine);
	engine->display = display_poller_create(loop, &listener, engine);
	sampler_init(&engine->sampler, on_record, engine);
	return engine;
}

void engine_stop_all(struct engine *engine)
{
	while (engine->recordings.size) {
		array_for_each(struct recording *, recording, &engine->recordings)
			engine_stop(engine, *recording);
		loop_dispatch(engine->loop);
	}
}

void engine_destroy(struct engine *engine)
{
	if (!engine)
		return;
	engine_stop_all(engine);
	display_poller_destroy(engine->display);
	frame_server_destroy(engine->frames);
	sampler_finish(&engine->sampler);
	inventory_destroy(engine->inventory);
	watch_destroy(engine->timer);
	array_finish(&engine->recordings);
	free(engine);
}

const char *engine_lacks_frames(const struct engine *engine, const struct watch_rule *rule)
{
	if (!rule_needs_frames(rule) || engine->frames)
		return NULL;
	if (!engine->display)
		return engine->frames_problem.text;
	return rule->kind == RULE_FRAME ? NULL : "those that Android shows have no GPU time";
}

struct recording *engine_prepare(struct engine *engine, const Gputap__Settings *settings,
				 struct problem *problem)
{
	if (array_count(&engine->recordings, struct recording *) == MAX_RECORDINGS) {
		problem_set(problem, false, "%d recordings are running, which is the limit",
			    MAX_RECORDINGS);
		return NULL;
	}
	bool has_frames = engine->display ||
			  (engine->frames && frame_server_client_count(engine->frames) > 0);
	struct recording *recording =
		recording_create(settings, engine->inventory, has_frames, problem);
	if (!recording || settings_wait(settings))
		return recording;
	array_for_each(const struct watch_rule, rule, &recording->rules.list) {
		const char *lack = engine_lacks_frames(engine, rule);
		if (lack) {
			problem_set(problem, false,
				    "a frame rule could never fire, as frames cannot reach the "
				    "daemon: %s",
				    lack);
			recording_destroy(recording);
			return NULL;
		}
	}
	return recording;
}

void engine_start(struct engine *engine, struct recording *recording, enum recording_kind kind,
		  struct consumer *consumer)
{
	engine_drain(engine);
	recording->id = ++engine->last_id;
	inventory_hold(engine->inventory, &recording->hold);
	recording_begin(recording, kind, consumer);
	array_for_each(struct sampled_device *, device, inventory_devices(engine->inventory))
		recording_add_device(recording, *device);
	recording_add_device(recording, inventory_system(engine->inventory));
	array_add_pointer(&engine->recordings, recording);

	follow_display(engine);
	publish_interest(engine);
	plan(engine, false);
	if (engine->frames)
		frame_server_set_recording(engine->frames, true);
	timer_set_no_later(engine->timer, clock_now_ns());
}

void engine_stop(struct engine *engine, struct recording *recording)
{
	if (recording->state != RECORDING_RUNS)
		return;
	recording_stop(recording);
	if (engine->frames)
		frame_server_admit_waiting(engine->frames);
	display_poller_catch_up(engine->display);
	plan(engine, true);
	timer_set_no_later(engine->timer, recording->stop_ns + STOPPING_POLL_NS);
}

void engine_flush(struct engine *engine)
{
	engine_drain(engine);
	array_for_each(struct recording *, recording, &engine->recordings) {
		if (takes_samples(*recording))
			recording_flush(*recording, true);
	}
}
