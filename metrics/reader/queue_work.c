#include "metrics/reader/queue_work.h"

#include "metrics/reader/frames.h"
#include "metrics/reader/recordings.h"

struct work_task {
	struct pipeline_task task;
	struct frames *frames;
	int64_t end_ns;
	struct queue_work work;
};

static void add_statistics(struct frames *frames, const struct queue_work *work)
{
	for (size_t i = 0; i < FRAME_STATISTIC_COUNT; i++) {
		double count = (double)work->statistics[i];
		if (count >= 0)
			tally_merge(&frames->statistics[i],
				    &(struct tally){ count, count, .sum = count, .weight = 1 });
	}
}

static void put_work(struct aggregator *aggregator, const struct pipeline_task *task)
{
	const struct work_task *put = (const struct work_task *)task;
	const struct queue_work *work = &put->work;
	struct frames *frames = put->frames;
	struct frame_times flags = { .discarded = work->discarded,
				     .is_device_lost = work->is_device_lost };
	frames_count(frames, &flags, put->end_ns, work->no_gpu_reason);
	frames->first_ns = MIN(frames->first_ns, work->begin_ns);
	add_statistics(frames, work);
	if (store_has_memory(aggregator->run))
		frames_add_duration(&frames->gpu_ms, work->begin_ns, put->end_ns, work->gpu_ns);
}

void queue_work_add(struct reader *reader, struct frames *frames, const struct queue_work *work)
{
	const struct read_plan *plan = &reader->plan;
	int64_t gpu_ns = frames_checked_ns(work->gpu_ns);
	int64_t begin_ns = work->begin_ns;
	int64_t end_ns = MIN(begin_ns + MAX(gpu_ns, 0), TIME_LIMIT_NS - 1);
	if (plan->only_finds_window || begin_ns < plan->begin_ns || end_ns > plan->end_ns ||
	    (plan->drops_repeats && recordings_had_frame(reader, frames, begin_ns)))
		return;

	struct work_task *put = pipeline_reserve(reader->pipeline, sizeof(*put));
	*put = (struct work_task){ { put_work, sizeof(*put) }, frames, end_ns, *work };
	put->work.gpu_ns = gpu_ns;
	pipeline_commit(reader->pipeline, &put->task);
	if (work->is_submission && gpu_ns != FRAME_UNKNOWN) {
		struct sorted_event *added =
			sorter_add(&reader->sorter, EVENT_SUBMISSION, begin_ns);
		added->end_ns = end_ns;
		added->subject = frames;
	}
}

void queue_work_replay(const struct sorted_event *event)
{
	struct frames *frames = event->subject;
	int64_t from_ns = MAX(event->time_ns, frames->busy_until_ns);
	frames->busy_ns += MAX(event->end_ns - from_ns, 0);
	frames->busy_until_ns = MAX(frames->busy_until_ns, event->end_ns);
}
