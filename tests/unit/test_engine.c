/* The engine with probes of the test's own: one GPU, and a source that belongs to none. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "daemon/engine.h"
#include "daemon/sinks/trace_consumer.h"
#include "probes/linux/process.h"
#include "probes/probe.h"
#include "protos/message.h"
#include "protos/optional.h"
#include "protos/vocabulary.h"
#include "tests/support/unit.h"

#define APP_PID 4000000
#define RATE 1e9 /* each total counts nanoseconds */

static struct {
	atomic_uint gpu_reads, thread_reads, opens;
	atomic_bool clears_second;
	_Atomic int32_t child;
	int64_t origins_ns[3];
} fake;

/* Like a driver's counters, the totals start from nothing at each open. */
static int open_gpu(struct source *source, const struct source_request *request)
{
	(void)source, (void)request;
	for (size_t i = 0; i < ARRAY_LEN(fake.origins_ns); i++)
		fake.origins_ns[i] = clock_now_ns();
	fake.opens++;
	return 0;
}

static int read_gpu(struct source *source, const struct source_request *request,
		    struct sample *sample)
{
	(void)source;
	sample->time_ns = clock_now_ns();
	if (atomic_exchange(&fake.clears_second, false)) {
		/* Upwards, so that only the probe's word tells of it. */
		fake.origins_ns[1] -= NS_PER_S;
		sample_restart_input(sample, 1);
		sample->gap_reason = "cleared";
	}
	union reading *row = sample_add_process(sample, APP_PID, "game");
	for (size_t i = 0; i < request->count; i++) {
		unsigned input = request->inputs[i];
		sample->values[input].total = (uint64_t)(sample->time_ns - fake.origins_ns[input]);
		if (row)
			row[input] = sample->values[input];
	}
	fake.gpu_reads++;
	return 0;
}

static void add_thread(struct sample *sample, int32_t pid)
{
	union reading *row = sample_add_thread(sample, pid, "game", pid + 1, "render");
	if (row)
		row[1].total = (uint64_t)sample->time_ns / 4;
	if ((row = sample_add_process(sample, pid, "game")))
		row[0].level = 3;
}

static int read_system(struct source *source, const struct source_request *request,
		       struct sample *sample)
{
	(void)request;
	const struct process_interest *interest = source->interest;
	sample->time_ns = clock_now_ns();
	sample->values[0].level = 2e9;
	if (interest->apps[0])
		add_thread(sample, interest->apps[0]);
	if (interest->ancestors[0] && process_descends_from(fake.child, interest->ancestors[0]))
		add_thread(sample, fake.child);
	fake.thread_reads += sample->row_count == 4;
	return 0;
}

/* These three take the place of the real list of probes. */
void probes_discover(struct array *identities)
{
	array_append(identities, &(struct gpu_identity){ .bus_id = "test", .name = "Test" },
		     sizeof(struct gpu_identity));
}

void probes_attach(struct gpu *gpu)
{
	static const struct source_ops ops = { .open = open_gpu, .read = read_gpu };
	static const struct counter_spec counters[] = {
		{ "A", "", PER(UNIT_SECOND), 0, "a / t", COUNTER_ON_REQUEST },
		{ "B", "", PER(UNIT_SECOND), 0, "b / t", COUNTER_ON_REQUEST },
		{ "C", "", PER(UNIT_SECOND), 0, "c / t", COUNTER_ON_REQUEST },
		{ "Own", "", PER(UNIT_SECOND), 0, "a / t", COUNTER_PER_PROCESS },
	};
	struct source *source = source_create(gpu, "totals", &ops, NULL);
	for (char name[] = "a"; name[0] <= 'c'; name[0]++)
		source_add_input(source, name, (struct source_input){ .kind = INPUT_TOTAL });
	source_add_counters(source, counters, ARRAY_LEN(counters));
}

void probes_attach_system(struct array *sources)
{
	static const struct source_ops ops = { .read = read_system };
	static const struct counter_spec counters[] = {
		{ "CPU clock", "", UNIT_HERTZ, 0, "level", COUNTER_DEFAULT },
		{ "Threads", "", UNIT_NONE, 0, "level", COUNTER_DEFAULT | COUNTER_PER_PROCESS },
		{ "Running", "", UNIT_PERCENT, 0, "running / 1e7 / t",
		  COUNTER_DEFAULT | COUNTER_PER_THREAD },
	};
	struct source *source = source_create_in(sources, "scheduler", &ops, NULL);
	source_add_input(source, "level", (struct source_input){ .kind = INPUT_LEVEL });
	source_add_input(source, "running", (struct source_input){ .kind = INPUT_BUSY_NS });
	source_add_counters(source, counters, ARRAY_LEN(counters));
}

struct memory_sink {
	struct sink sink;
	struct array bytes;
	struct recording *recording; /* NULL once it has ended */
};

static void write_packets(struct sink *sink, const struct encoder *encoder, const void *data,
			  size_t size)
{
	(void)encoder;
	array_append(&((struct memory_sink *)sink)->bytes, data, size);
}

static size_t no_backlog(struct sink *sink)
{
	(void)sink;
	return 0;
}

static void note_end(struct sink *sink)
{
	((struct memory_sink *)sink)->recording = NULL;
}

struct rig {
	struct loop *loop;
	struct engine *engine;
	struct inventory_hold hold;
	bool is_ready;
};

static void on_ready(void *data)
{
	((struct rig *)data)->is_ready = true;
}

static int set_up(void **state)
{
	struct rig *rig = *state = xcalloc(1, sizeof(*rig));
	rig->loop = loop_create();
	rig->engine = engine_create(rig->loop);
	rig->hold = (struct inventory_hold){ on_ready, rig };
	inventory_hold(rig->engine->inventory, &rig->hold);
	while (!rig->is_ready)
		loop_dispatch(rig->loop);
	return 0;
}

static int tear_down(void **state)
{
	struct rig *rig = *state;
	inventory_release(rig->engine->inventory, &rig->hold);
	engine_destroy(rig->engine);
	loop_destroy(rig->loop);
	free(rig);
	return 0;
}

static void start(struct rig *rig, struct memory_sink *out, const char *counters, int64_t period_ms,
		  Gputap__Command *command)
{
	static const struct sink_ops ops = { .write = write_packets,
					     .backlog = no_backlog,
					     .destroy = note_end };
	Gputap__Settings settings = GPUTAP__SETTINGS__INIT;
	SET_OPTIONAL(&settings, period_ns, period_ms * NS_PER_MS);
	SET_OPTIONAL(&settings, expects_frames, true);
	settings.counters = (char *)counters;
	settings.command = command;
	struct problem problem;
	*out = (struct memory_sink){ .sink.ops = &ops };
	out->recording = engine_prepare(rig->engine, &settings, &problem);
	assert_non_null(out->recording);
	out->recording->client_pid = getpid();
	engine_start(rig->engine, out->recording, RECORDING_FOREGROUND,
		     trace_consumer_create(&out->sink));
}

static Perfetto__Trace *stop(struct rig *rig, struct memory_sink *out)
{
	engine_stop(rig->engine, out->recording);
	while (out->recording)
		loop_dispatch(rig->loop);
	Perfetto__Trace *trace = perfetto__trace__unpack(NULL, out->bytes.size, out->bytes.data);
	array_finish(&out->bytes);
	return trace;
}

static void await_rise(struct rig *rig, const atomic_uint *count, unsigned rise)
{
	for (unsigned target = *count + rise; *count < target; usleep(1000))
		engine_flush(rig->engine);
}

static const Perfetto__TrackDescriptor *find_track(const Perfetto__Trace *trace, uint64_t uuid)
{
	const Perfetto__TrackDescriptor *latest = NULL;
	for (size_t i = 0; i < trace->n_packet; i++) {
		const Perfetto__TracePacket *packet = trace->packet[i];
		if (packet->data_case == PERFETTO__TRACE_PACKET__DATA_TRACK_DESCRIPTOR &&
		    packet->track_descriptor->uuid == uuid)
			latest = packet->track_descriptor;
	}
	return latest;
}

static const Perfetto__TrackEvent *event_of(const Perfetto__TracePacket *packet)
{
	bool is_event = packet->data_case == PERFETTO__TRACE_PACKET__DATA_TRACK_EVENT;
	return is_event ? packet->track_event : NULL;
}

/* Checks each value of a counter track, whose owner is a tid, a pid or 0. Returns their number. */
static unsigned check_track(const Perfetto__Trace *trace, const char *key, int64_t owner,
			    double wanted)
{
	unsigned count = 0;
	for (size_t i = 0; i < trace->n_packet; i++) {
		const Perfetto__TrackEvent *event = event_of(trace->packet[i]);
		if (!event || event->type != PERFETTO__TRACK_EVENT__TYPE__COUNTER)
			continue;
		const Perfetto__TrackDescriptor *track = find_track(trace, event->track_uuid);
		const Perfetto__TrackDescriptor *parent = find_track(trace, track->parent_uuid);
		int64_t id = !parent          ? 0
			     : parent->thread ? parent->thread->tid
					      : parent->process->pid;
		if (id != owner || !track->counter->gputap_key ||
		    strcmp(track->counter->gputap_key, key) != 0)
			continue;
		if (parent && parent->thread) {
			assert_int_equal(parent->thread->pid, owner - 1);
			assert_string_equal(parent->thread->thread_name, "render");
		}
		assert_true(fabs(event->double_counter_value - wanted) <= 1e-4 * wanted);
		count++;
	}
	return count;
}

/* Checks each value of the GPU counter with this id. Returns the time that has none. */
static int64_t check_counter(const Perfetto__Trace *trace, uint32_t id)
{
	int64_t last_ns = 0, lost_ns = 0, known_ns = 0;
	for (size_t i = 0; i < trace->n_packet; i++) {
		const Perfetto__TracePacket *packet = trace->packet[i];
		if (packet->data_case != PERFETTO__TRACE_PACKET__DATA_GPU_COUNTER_EVENT)
			continue;
		for (size_t j = 0; j < packet->gpu_counter_event->n_counters; j++) {
			const Perfetto__GpuCounterEvent__Counter *counter =
				packet->gpu_counter_event->counters[j];
			if (counter->counter_id != id)
				continue;
			bool is_integer = counter->value_case ==
					  PERFETTO__GPU_COUNTER_EVENT__COUNTER__VALUE_INT_VALUE;
			double value =
				is_integer ? (double)counter->int_value : counter->double_value;
			assert_false(fabs(value - RATE) > 1e-6 * RATE);
			if (last_ns)
				*(isnan(value) ? &lost_ns : &known_ns) +=
					(int64_t)packet->timestamp - last_ns;
			last_ns = (int64_t)packet->timestamp;
		}
	}
	assert_true(known_ns > 0);
	return lost_ns;
}

static void totals_go_on_over_a_reopening(void **state)
{
	struct rig *rig = *state;
	struct memory_sink steady, visitor;
	start(rig, &steady, "A,Own", 20, NULL);
	await_rise(rig, &fake.gpu_reads, 3);
	unsigned opens = fake.opens;
	start(rig, &visitor, "A", 2, NULL);
	await_rise(rig, &fake.gpu_reads, 5);
	message_destroy(stop(rig, &visitor));
	assert_int_equal(fake.opens, opens);

	start(rig, &visitor, "C", 2, NULL);
	await_rise(rig, &fake.gpu_reads, 15);
	Perfetto__Trace *trace = stop(rig, &visitor);
	assert_int_equal(check_counter(trace, 3), 0);
	message_destroy(trace);
	await_rise(rig, &fake.gpu_reads, 4);
	assert_int_equal(fake.opens, opens + 2);

	trace = stop(rig, &steady);
	assert_int_equal(check_counter(trace, 1), 0);
	assert_true(check_track(trace, "own", APP_PID, RATE) > 0);
	message_destroy(trace);
}

static void a_restarted_total_costs_its_own_counters_one_period_of_the_source(void **state)
{
	struct rig *rig = *state;
	struct memory_sink quick, slow;
	start(rig, &quick, "A,B", 5, NULL);
	start(rig, &slow, "A,B", 60000, NULL);
	await_rise(rig, &fake.gpu_reads, 8);
	fake.clears_second = true;
	await_rise(rig, &fake.gpu_reads, 8);

	Perfetto__Trace *of_slow = stop(rig, &slow), *of_quick = stop(rig, &quick);
	assert_int_equal(check_counter(of_slow, 1), 0);
	assert_int_equal(check_counter(of_quick, 1), 0);
	assert_true(check_counter(of_quick, 2) > 0);
	assert_int_equal(check_counter(of_slow, 2), check_counter(of_quick, 2));
	message_destroy(of_slow);
	message_destroy(of_quick);
}

static void the_system_follows_apps_that_draw_and_the_command(void **state)
{
	struct rig *rig = *state;
	pid_t child = fork();
	if (child == 0)
		_exit(0); /* which leaves it in /proc until it is waited for */
	fake.child = child;

	Gputap__Command command = GPUTAP__COMMAND__INIT;
	command.program = (char *)"game";
	command.id = 1;
	struct memory_sink out;
	start(rig, &out, NULL, 2, &command);
	struct frame frame = { .pid = APP_PID, .cpu_begin_ns = clock_now_ns() };
	recording_add_frame(out.recording, &frame);
	await_rise(rig, &fake.thread_reads, 4);
	Perfetto__Trace *trace = stop(rig, &out);
	waitpid(child, NULL, 0);

	assert_int_equal(check_track(trace, "cpu_clock", 0, 2e9), 1);
	for (const int32_t *pid = (int32_t[]){ APP_PID, child, 0 }; *pid; pid++) {
		assert_int_equal(check_track(trace, "threads", *pid, 3), 1);
		assert_true(check_track(trace, "running", *pid + 1, 25) > 0);
	}
	unsigned listed = 0;
	for (size_t i = 0; i < trace->n_packet; i++) {
		const Perfetto__TrackEvent *event = event_of(trace->packet[i]);
		if (event && event->n_debug_annotations &&
		    strcmp(event->categories[0], CATEGORY_COMMAND) == 0) {
			assert_int_equal(event->debug_annotations[0]->int_value, child);
			listed++;
		}
	}
	assert_int_equal(listed, 1);
	message_destroy(trace);
}

static size_t endless_backlog(struct sink *sink)
{
	(void)sink;
	return SIZE_MAX;
}

static void passes_do_not_crowd_out_frames(void **state)
{
	struct rig *rig = *state;
	struct memory_sink out;
	start(rig, &out, "A", 60000, NULL);
	struct sink_ops stuck = *out.sink.ops;
	stuck.backlog = endless_backlog;
	out.sink.ops = &stuck;
	engine_flush(rig->engine);

	struct frame frame = { .pid = APP_PID, .cpu_begin_ns = clock_now_ns() }, pass = frame;
	pass.kind = FRAME_KIND_PASS;
	pass.pass_name = "Sky";
	uint64_t dropped = out.recording->cost.dropped;
	recording_add_frame(out.recording, &pass);
	recording_add_frame(out.recording, &frame);
	assert_int_equal(out.recording->frames, 1);
	assert_int_equal(out.recording->cost.dropped, dropped + 1);
	message_destroy(stop(rig, &out));
}

#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(totals_go_on_over_a_reopening),
		RIG_TEST(a_restarted_total_costs_its_own_counters_one_period_of_the_source),
		RIG_TEST(passes_do_not_crowd_out_frames),
		RIG_TEST(the_system_follows_apps_that_draw_and_the_command),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
