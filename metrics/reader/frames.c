#include "metrics/reader/frames.h"

#include "metrics/sort.h"

/* These compile shaders and upload textures, so their slowness is no stall. */
#define WARM_UP_FRAMES 5

/* A few frames need no buckets that are narrower than one of them, about 17 ms. */
#define FEW_FRAMES_LEAST_SHIFT 24

struct frame_task {
	struct pipeline_task task;
	struct frame frame;
	const char *first_name;
	int64_t begin_ns, end_ns; /* the time that it covers */
	int64_t interval_ns;
};

static struct frames *get_frames(struct aggregator *aggregator, const struct frame *frame,
				 const char *first_name)
{
	struct run *run = aggregator->run;
	const char *texts[] = { first_name, frame->pass_name };
	struct map_key key = { (uint64_t)frame->pid, 0, (const char *)texts, sizeof(texts) };
	struct frames *frames =
		store_enter(aggregator->run, &aggregator->frames, key, sizeof(*frames));
	frames->process = frame->process_name;
	if (frames->count > 0)
		return frames;

	frames->pid = frame->pid;
	frames->pass = frame->pass_name;
	struct series *all[] = { &frames->gpu_ms, &frames->cpu_ms, &frames->interval_ms };
	for (size_t i = 0; i < ARRAY_LEN(all); i++) {
		const struct read_request *request = aggregator->plan.request;
		series_init(all[i], HISTOGRAM_FRAME_PRECISION, &run->memory_left);
		all[i]->detail =
			MAX(frames->pass ? request->detail : request->main_detail, SERIES_BUCKETS);
	}
	array_add_pointer(&run->frames, frames);
	return frames;
}

static bool is_duration(int64_t ns)
{
	return ns >= 0 && ns < READER_MAX_FRAME_NS;
}

static void add_duration(struct series *series, int64_t begin_ns, int64_t end_ns, int64_t ns)
{
	if (!is_duration(ns))
		return;
	series_add(series, begin_ns, end_ns, (double)ns / 1e6, 1);
	series->samples++;
}

static void put_frame(struct aggregator *aggregator, const struct pipeline_task *task)
{
	const struct frame_task *put = (const struct frame_task *)task;
	const struct frame *frame = &put->frame;
	if (!store_has_memory(aggregator->run))
		return;
	struct frames *frames = get_frames(aggregator, frame, put->first_name);
	frames->count++;
	frames->last_end_ns = MAX(frames->last_end_ns, put->end_ns);
	frames->discarded += frame->discarded;
	if (frame->no_gpu_reason)
		frames->no_gpu_reason = frame->no_gpu_reason;
	if (frames->count > WARM_UP_FRAMES && put->interval_ns > frames->slowest.interval_ns &&
	    is_duration(frame->cpu_ns))
		frames->slowest = *frame;
	add_duration(&frames->gpu_ms, put->begin_ns, put->end_ns, frame->gpu_ns);
	add_duration(&frames->cpu_ms, put->begin_ns, put->end_ns, frame->cpu_ns);
	add_duration(&frames->interval_ms, put->begin_ns, put->end_ns, put->interval_ns);
}

void frames_add(struct reader *reader, const struct frame *frame, const char *first_name)
{
	const struct read_plan *plan = &reader->plan;
	int64_t end_ns = frame->cpu_begin_ns + (is_duration(frame->cpu_ns) ? frame->cpu_ns : 0);
	end_ns = MIN(end_ns, TIME_LIMIT_NS - 1);
	reader_note_time(reader, frame->cpu_begin_ns);
	reader_note_time(reader, end_ns);
	if (plan->only_finds_window || frame->cpu_begin_ns < plan->begin_ns ||
	    end_ns > plan->end_ns)
		return;

	/* An interval that reaches back past --from holds what was to be left out. */
	int64_t interval_ns = is_duration(frame->interval_ns) ? frame->interval_ns : FRAME_UNKNOWN;
	if (plan->begin_ns > 0 && end_ns - interval_ns < plan->begin_ns)
		interval_ns = FRAME_UNKNOWN;
	int64_t begin_ns = interval_ns == FRAME_UNKNOWN
				   ? frame->cpu_begin_ns
				   : MAX(end_ns - interval_ns, reader->first_ns);

	struct frame_task *put = pipeline_reserve(reader->pipeline, sizeof(*put));
	*put = (struct frame_task){
		{ put_frame, sizeof(*put) }, *frame, first_name, begin_ns, end_ns, interval_ns
	};
	pipeline_commit(reader->pipeline, &put->task);
}

static int compare_names(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) : !!a - !!b;
}

static int compare_frames(const void *left, const void *right)
{
	const struct frames *a = *(struct frames *const *)left, *b = *(struct frames *const *)right;
	if (a->is_judged != b->is_judged)
		return a->is_judged ? -1 : 1;
	if (a->pid != b->pid)
		return a->pid < b->pid ? -1 : 1;
	int order = compare_names(a->process, b->process);
	return order ? order : compare_names(a->pass, b->pass);
}

/* A series that has kept all its frames gets only as many buckets as it has of the run's. */
static void flush(const struct run *run, struct series *series)
{
	unsigned shift = timeline_shift_for(run->begin_ns, run->end_ns, SERIES_BUCKETS);
	if (series->detail && series->samples <= SERIES_BUCKETS)
		series->timeline.shift = MAX(shift, FEW_FRAMES_LEAST_SHIFT);
	series_flush(series);
}

void frames_finish(struct aggregator *aggregator)
{
	array_for_each(struct frames *, frames, &aggregator->run->frames) {
		if (!store_has_memory(aggregator->run))
			break;
		(*frames)->is_judged = run_judges(aggregator->run, (*frames)->pid);
		flush(aggregator->run, &(*frames)->gpu_ms);
		flush(aggregator->run, &(*frames)->cpu_ms);
		flush(aggregator->run, &(*frames)->interval_ms);
	}
	array_sort(&aggregator->run->frames, sizeof(struct frames *), compare_frames);
	map_finish(&aggregator->frames, NULL);
}
