#include "metrics/reader/queue_work.h"

#include "metrics/reader/frames.h"
#include "metrics/reader/recordings.h"

static void add_statistics(struct frames *frames, const struct queue_work *work)
{
	for (size_t i = 0; i < FRAME_STATISTIC_COUNT; i++) {
		double count = (double)work->statistics[i];
		if (count >= 0)
			tally_merge(&frames->statistics[i],
				    &(struct tally){ count, count, .sum = count, .weight = 1 });
	}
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

	struct frame_times flags = { .discarded = work->discarded,
				     .is_device_lost = work->is_device_lost };
	frames_count(frames, &flags, end_ns, work->no_gpu_reason);
	frames->first_ns = MIN(frames->first_ns, begin_ns);
	add_statistics(frames, work);
	if (gpu_ns == FRAME_UNKNOWN)
		return;
	series_add(&frames->gpu_ms, begin_ns, end_ns, (double)gpu_ns / 1e6, 1);
	frames->gpu_ms.samples++;
	if (frames->kind == FRAME_KIND_SUBMISSION) {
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
