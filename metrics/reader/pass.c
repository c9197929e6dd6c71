#include "metrics/reader/pass.h"

#include <stdlib.h>

#include "metrics/reader/apps.h"
#include "metrics/reader/clocks.h"
#include "metrics/reader/counters.h"
#include "metrics/reader/cpu_clocks.h"
#include "metrics/reader/cursor.h"
#include "metrics/reader/dump.h"
#include "metrics/reader/facts.h"
#include "metrics/reader/ftrace.h"
#include "metrics/reader/gauges.h"
#include "metrics/reader/keys.h"
#include "metrics/reader/layers.h"
#include "metrics/reader/packages.h"
#include "metrics/reader/packets.h"
#include "metrics/reader/power.h"
#include "metrics/reader/recordings.h"
#include "metrics/reader/render_stages.h"
#include "metrics/reader/replay.h"
#include "metrics/reader/thermal.h"
#include "metrics/reader/track_events.h"
#include "metrics/reader/work_periods.h"

static bool starts_with(struct byte_stream *stream, const char *magic)
{
	size_t length = strlen(magic);
	return stream_peek(stream, length) >= length &&
	       memcmp(stream->unread.next, magic, length) == 0;
}

static void read_content(struct reader *reader, struct byte_stream *stream)
{
	if (stream_peek(stream, 1) == 0 && !stream->is_damaged)
		reader_fail(reader, "is empty");
	else if (dump_is_next(stream))
		dump_read(reader, stream);
	else if (!packets_read(reader, stream))
		reader->run->truncated = true;
	reader->run->truncated |= stream->is_damaged;
}

static void read_file(struct reader *reader, struct trace_input *input)
{
	struct byte_stream file;
	stream_init_file(&file, input);
	bool is_gzip = starts_with(&file, "\x1f\x8b");
	if (is_gzip || starts_with(&file, "\x28\xb5\x2f\xfd")) {
		struct byte_stream expanded = { 0 }, ahead;
		stream_expand(&expanded, &file, is_gzip ? STREAM_DEFLATE : STREAM_ZSTD);
		stream_init_ahead(&ahead, &expanded);
		read_content(reader, &ahead);
		stream_finish(&ahead);
		stream_finish(&expanded);
	} else {
		read_content(reader, &file);
	}
	stream_finish(&file);

	/* These two explain whatever else went wrong. */
	if (input->read_error || input->is_bomb)
		reader->has_failed = false;
	if (input->read_error)
		reader_fail(reader, "cannot be read: %s", strerror(-input->read_error));
	else if (input->is_bomb)
		reader_fail(reader, "expands to over %d times its size, as a compression bomb does",
			    STREAM_MAX_EXPANSION);
	else if (!reader->is_recognised && store_has_memory(reader->run))
		reader_fail(reader, "is neither a Perfetto trace nor a timer dump");
}

static void set_bounds(struct reader *reader)
{
	struct run *run = reader->run;
	ftrace_note_bounds(reader);
	run->last_ns = MAX(reader->last_ns, 0);
	run->origin_ns = MIN(reader->first_ns, run->last_ns);
	run->begin_ns = MAX(run->origin_ns, reader->plan.begin_ns);
	run->end_ns = MAX(run->begin_ns, MIN(run->last_ns, reader->plan.end_ns));
}

void pass_run(struct reader *reader, struct trace_input *input)
{
	reader->run->memory_left = (int64_t)STORE_MAX_MEMORY_MIB << 20;
	reader->first_ns = TIME_LIMIT_NS;
	reader->last_ns = NO_TIME;
	sorter_init(&reader->sorter);
	reader->aggregator =
		(struct aggregator){ reader->plan, reader->run, .sorter = &reader->sorter };
	reader->pipeline = pipeline_create(&reader->aggregator);
	reader->clocks = clocks_create();
	reader->counters = counters_create();
	reader->cpu_clocks = cpu_clocks_create();
	reader->ftrace = ftrace_create();
	reader->packages = packages_create();
	reader->power = power_create();
	reader->recordings = recordings_create();
	reader->render_stages = render_stages_create();
	reader->track_events = track_events_create();
	reader->work_periods = work_periods_create();

	read_file(reader, input);
	counters_flush(reader);
	recordings_end(reader);
	facts_finish(reader);
	set_bounds(reader);
	if (reader_is_ok(reader))
		replay_events(reader);
	gauges_finish(reader);
	cursors_finish(&reader->aggregator);
	keys_assign(reader->run);
	render_stages_name_processes(reader);
	apps_finish(reader);
	sorter_finish(&reader->sorter);
	if (reader->sorter.error)
		reader_fail(reader, "needs a temporary file in $TMPDIR to be sorted: %s",
			    strerror(-reader->sorter.error));
	if (!reader_is_ok(reader))
		reader_fail(reader, "has more tracks and names than fit in %d MiB",
			    STORE_MAX_MEMORY_MIB);

	layers_finish(reader);
	thermal_finish(reader);
	work_periods_destroy(reader->work_periods);
	track_events_destroy(reader->track_events);
	render_stages_destroy(reader->render_stages);
	recordings_destroy(reader->recordings);
	power_destroy(reader->power);
	packages_destroy(reader->packages);
	ftrace_destroy(reader->ftrace);
	cpu_clocks_destroy(reader->cpu_clocks);
	counters_destroy(reader->counters);
	clocks_destroy(reader->clocks);
	pipeline_destroy(reader->pipeline);
	map_finish(&reader->aggregator.bindings, free);
}
