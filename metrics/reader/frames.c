#include "metrics/reader/frames.h"

#include <stdlib.h>

#include "metrics/reader/recordings.h"

struct frame_task {
	struct pipeline_task task;
	struct frames *frames;
	const char *no_gpu_reason;
	int64_t covers_from_ns;
	struct frame_times frame;
};

static void list_frame(const void *data, const struct frame_times *frame, bool is_hitch)
{
	const struct listed_stream *listed = data;
	listed->request->list_frame(listed->request->list_data, listed->run, listed->stream, frame,
				    is_hitch);
}

/* A file that is still being written may have more entries than it had in the pass before. */
static void start_listing(const struct reader *reader, struct frames *frames)
{
	const struct listed_stream *all = reader->plan.listed->data;
	size_t index = map_count(&reader->frames) - 1;
	if (index < array_count(reader->plan.listed, *all) && all[index].stream) {
		frames->pacing.listener = list_frame;
		frames->pacing.listener_data = &all[index];
	}
}

static void init_frames(struct reader *reader, struct frames *frames)
{
	const struct read_request *request = reader->plan.request;
	struct run *run = reader->run;
	frames->first_ns = TIME_LIMIT_NS;
	frames->pacing.memory_left = &run->memory_left;
	for (size_t i = 0; i < FRAME_STATISTIC_COUNT; i++)
		frames->statistics[i] = TALLY_EMPTY;

	bool is_on_queue = frames_are_on_queue(frames);
	size_t detail = frames->kind == FRAME_KIND_FRAME ? request->main_detail : request->detail;
	for (size_t i = 0; i < FRAMES_SERIES_COUNT; i++) {
		struct series *series = frames_series(frames, i);
		series_init(series,
			    is_on_queue ? HISTOGRAM_COUNTER_PRECISION : HISTOGRAM_FRAME_PRECISION,
			    &run->memory_left);
		/* Only a chart looks at a queue's work over time, and it has many names. */
		if (!is_on_queue)
			series->detail = MAX(detail, SERIES_BUCKETS);
		else if (!detail)
			series->timeline.capacity = SERIES_UNDRAWN_BUCKETS;
	}
}

struct frames *frames_get(struct reader *reader, const struct frames_identity *identity)
{
	const char *texts[] = { identity->first_name, identity->pass };
	uint64_t owner = (uint64_t)identity->kind << 40 | (uint64_t)identity->api << 32 |
			 (uint32_t)identity->pid;
	struct map_key key = { owner, identity->stream, (const char *)texts, sizeof(texts) };
	struct frames *frames = store_enter(reader->run, &reader->frames, key, sizeof(*frames));
	if (!frames->pacing.memory_left) {
		*frames = (struct frames){ .kind = identity->kind,
					   .api = identity->api,
					   .pid = identity->pid,
					   .first_name = identity->first_name,
					   .pass = identity->pass };
		init_frames(reader, frames);
		if (reader->plan.lists_frames)
			start_listing(reader, frames);
	}
	frames->process = identity->process;
	frames->renderer = identity->renderer ? identity->renderer : frames->renderer;
	frames->driver = identity->driver ? identity->driver : frames->driver;
	return frames;
}

static int64_t end_of(const struct frame_times *frame)
{
	return MIN(frame_end_ns(frame), TIME_LIMIT_NS - 1);
}

static void put_frame(struct aggregator *aggregator, const struct pipeline_task *task)
{
	const struct frame_task *put = (const struct frame_task *)task;
	const struct frame_times *frame = &put->frame;
	struct frames *frames = put->frames;
	if (!store_has_memory(aggregator->run))
		return;
	int64_t begin_ns = put->covers_from_ns, end_ns = end_of(frame);
	frames_count(frames, frame, end_ns, put->no_gpu_reason);
	frames_add_duration(&frames->gpu_ms, begin_ns, end_ns, frame->gpu_ns);
	frames_add_duration(&frames->cpu_ms, begin_ns, end_ns, frame->cpu_ns);
	frames_add_duration(&frames->interval_ms, begin_ns, end_ns, frame->interval_ns);
	frames_add_duration(&frames->thread_cpu_ms, begin_ns, end_ns, frame->thread_cpu_ns);
	if (frame->compile_ns > 0)
		frames_add_duration(&frames->compile_ms, begin_ns, end_ns, frame->compile_ns);
	if (frames->kind == FRAME_KIND_FRAME)
		pacing_add(&frames->pacing, frame);
}

void frames_add(struct reader *reader, struct frames *frames, const struct frame_times *frame,
		const char *no_gpu_reason)
{
	const struct read_plan *plan = &reader->plan;
	if (plan->drops_repeats && recordings_had_frame(reader, frames, frame->begin_ns))
		return;

	struct frame_task *put = pipeline_reserve(reader->pipeline, sizeof(*put));
	struct frame_times *times = &put->frame;
	*times = *frame;
	times->cpu_ns = frames_checked_ns(frame->cpu_ns);
	int64_t end_ns = end_of(times);
	reader_note_time(reader, frame->begin_ns);
	reader_note_time(reader, end_ns);
	if (plan->only_finds_window || frame->begin_ns < plan->begin_ns || end_ns > plan->end_ns)
		return;

	times->gpu_ns = frames_checked_ns(frame->gpu_ns);
	times->interval_ns = frames_checked_ns(frame->interval_ns);
	times->thread_cpu_ns = frames_checked_ns(frame->thread_cpu_ns);
	times->compile_ns = frames_checked_ns(frame->compile_ns);
	/* A recorder that timed the thread also looked for compiles, so only then is 0 known. */
	if (times->compile_ns == 0 && times->thread_cpu_ns == FRAME_UNKNOWN)
		times->compile_ns = FRAME_UNKNOWN;
	/* An interval that reaches back past --from holds what was to be left out. */
	if (plan->begin_ns > 0 && end_ns - times->interval_ns < plan->begin_ns)
		times->interval_ns = times->thread_cpu_ns = FRAME_UNKNOWN;

	put->task = (struct pipeline_task){ put_frame, sizeof(*put) };
	put->frames = frames;
	put->no_gpu_reason = no_gpu_reason;
	put->covers_from_ns = times->interval_ns == FRAME_UNKNOWN
				      ? frame->begin_ns
				      : MAX(end_ns - times->interval_ns, reader->first_ns);
	pipeline_commit(reader->pipeline, &put->task);
}
