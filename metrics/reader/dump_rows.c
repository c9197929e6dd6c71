#include "metrics/reader/dump_rows.h"

#include <stdlib.h>

#include "base/clock.h"
#include "metrics/reader/frames.h"
#include "metrics/reader/gaps.h"

/* Runs that were appended go back in time once each. Rows that were shuffled do so all the time. */
#define LEAST_ROWS_PER_RUN 8

/* Timestamps in microseconds would give such intervals to any app above 10 fps. */
#define DOUBTFUL_INTERVAL_NS (100 * NS_PER_US)
#define TIGHT_LOOP_SHARE 0.8

/*
 * An app may dump many times, so a header ends a run only after a pause. With none it takes more.
 */
#define LEAST_PAUSE_INTERVALS 10
#define LEAST_PAUSE_AT_HEADER_NS (100 * NS_PER_MS)
#define LEAST_PAUSE_NS (60 * NS_PER_S)

static bool was_sorted_by_time_taken(const struct dump_row *rows, size_t count, bool by_gpu)
{
	bool rises = false, falls = false;
	int64_t before_ns = FRAME_UNKNOWN;
	for (size_t i = 0; i < count; i++) {
		int64_t ns = by_gpu ? rows[i].gpu_ns : rows[i].cpu_ns;
		if (ns == FRAME_UNKNOWN)
			continue;
		rises |= before_ns != FRAME_UNKNOWN && ns > before_ns;
		falls |= ns < before_ns;
		before_ns = ns;
	}
	return rises != falls;
}

static int compare_rows(const void *left, const void *right)
{
	const struct dump_row *a = left, *b = right;
	return (a->timestamp > b->timestamp) - (a->timestamp < b->timestamp);
}

/* Two runs whose clocks both start at 0 must not be sorted into one of twice the rate. */
static void restore_order(struct dump_row *rows, size_t count)
{
	size_t steps_back = 0;
	for (size_t i = 1; i < count; i++)
		steps_back += rows[i].timestamp < rows[i - 1].timestamp;
	if (steps_back == 0 || (steps_back * LEAST_ROWS_PER_RUN <= count &&
				!was_sorted_by_time_taken(rows, count, true) &&
				!was_sorted_by_time_taken(rows, count, false)))
		return;
	rows[0].follows_header = false;
	qsort(rows, count, sizeof(*rows), compare_rows);
	rows[0].follows_header = true;
}

/* The medians over a dump, in the timestamps' unit and in nanoseconds. */
struct usual_row {
	double interval, gpu_ns, cpu_ns;
};

static struct usual_row find_usual_row(struct run *run, const struct dump_row *rows, size_t count)
{
	struct histogram interval = { HISTOGRAM_COUNTER_PRECISION,
				      .memory_left = &run->memory_left };
	struct histogram gpu = interval, cpu = interval;
	for (size_t i = 0; i < count; i++) {
		if (i > 0 && rows[i].timestamp >= rows[i - 1].timestamp)
			histogram_add(&interval,
				      (double)(rows[i].timestamp - rows[i - 1].timestamp), 1);
		if (rows[i].gpu_ns != FRAME_UNKNOWN)
			histogram_add(&gpu, (double)rows[i].gpu_ns, 1);
		histogram_add(&cpu, (double)rows[i].cpu_ns, 1);
	}
	struct usual_row usual = { histogram_percentile(&interval, 50),
				   histogram_percentile(&gpu, 50), histogram_percentile(&cpu, 50) };
	histogram_finish(&interval);
	histogram_finish(&gpu);
	histogram_finish(&cpu);
	return usual;
}

static const char *why_no_rate(struct usual_row usual)
{
	/*
	 * A timer has a few measurements in flight on the GPU, but only one at a time on the CPU.
	 */
	if (usual.interval <= fmax(usual.cpu_ns / 2, usual.gpu_ns / 4))
		return "the timestamps are closer together than the work took, so they are not in "
		       "nanoseconds";
	bool is_tight_loop =
		usual.cpu_ns >= TIGHT_LOOP_SHARE * usual.interval && usual.cpu_ns <= usual.interval;
	if (usual.interval < DOUBTFUL_INTERVAL_NS && !is_tight_loop)
		return "as nanoseconds the timestamps would give over 10,000 fps, so they may be "
		       "microseconds";
	return NULL;
}

static int64_t interval_before(struct reader *reader, const struct dump_row *row, double usual_ns)
{
	static const struct gap_kind pause = { NO_GPU, .source = "timer dump",
					       .reason = "a pause between two runs" };
	const struct dump_row *before = row - 1;
	int64_t interval_ns = row->timestamp - before->timestamp;
	if (interval_ns <= MIN(before->cpu_ns, row->cpu_ns) / 2)
		return FRAME_UNKNOWN;
	if (interval_ns < (row->follows_header ? LEAST_PAUSE_AT_HEADER_NS : LEAST_PAUSE_NS) ||
	    (double)interval_ns < LEAST_PAUSE_INTERVALS * usual_ns)
		return interval_ns;

	sorter_add(&reader->sorter, EVENT_GAP_BEGIN, before->timestamp)->subject = (void *)&pause;
	sorter_add(&reader->sorter, EVENT_GAP_END, row->timestamp);
	return FRAME_UNKNOWN;
}

void dump_rows_add(struct reader *reader, struct dump_row *rows, size_t count)
{
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (++end < count && !rows[end].follows_header)
			;
		restore_order(rows + first, end - first);
	}
	struct usual_row usual = find_usual_row(reader->run, rows, count);
	struct frames *frames = frames_get(reader, &(struct frames_identity){ 0 });
	frames->no_rate_reason = why_no_rate(usual);
	for (size_t i = 0; i < count; i++) {
		struct frame_times frame = frames_untimed(rows[i].timestamp);
		frame.cpu_ns = rows[i].cpu_ns;
		frame.gpu_ns = rows[i].gpu_ns;
		if (i > 0 && !frames->no_rate_reason)
			frame.interval_ns = interval_before(reader, &rows[i], usual.interval);
		frames_add(reader, frames, &frame, NULL);
	}
}
