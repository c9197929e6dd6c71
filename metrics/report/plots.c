#include "metrics/report/plots.h"

#include <endian.h>
#include <float.h>

#include "base/varint.h"
#include "metrics/sort.h"

#define HAS_RANGE 1
#define HAS_WEIGHT 2

#define LEAST_SPAN_BYTES 6
#define USUAL_BUCKET_BYTES 14
#define MOST_STRETCH_BYTES 40
#define LEAST_BUCKETS 16

/* Single samples are placed to one part in this many of the trace. */
#define FINEST_STEPS (1 << 28)

struct writer {
	const struct plot *plot;
	const struct run *run;
	struct array *bytes;
	unsigned shift;
	int64_t end; /* of the last stretch, in steps */
};

static uint8_t *put_float(uint8_t *next, double value)
{
	float narrow = (float)MIN(MAX(value, -FLT_MAX), FLT_MAX);
	uint32_t bits;
	memcpy(&bits, &narrow, sizeof(bits));
	memcpy(next, &(uint32_t){ htole32(bits) }, sizeof(bits));
	return next + sizeof(bits);
}

/* A stretch starts no earlier than the last one ended, though frames of two contexts may. */
static void put_stretch(struct writer *writer, int64_t begin, int64_t end, double mean,
			const struct tally *tally, unsigned flags)
{
	begin = MAX(begin, writer->end);
	end = MAX(end, begin);
	double divisor = writer->plot->divisor;
	uint8_t *room = array_add(writer->bytes, MOST_STRETCH_BYTES);
	uint8_t *next = room + put_varint(room, (uint64_t)(begin - writer->end) << 2 | flags);
	next += put_varint(next, (uint64_t)(end - begin));
	next = put_float(next, mean / divisor);
	if (flags & HAS_RANGE)
		next = put_float(put_float(next, tally->min / divisor), tally->max / divisor);
	if (flags & HAS_WEIGHT)
		next = put_float(next, tally->weight);
	writer->bytes->size -= (size_t)(room + MOST_STRETCH_BYTES - next);
	writer->end = end;
}

static void start(struct writer *writer, size_t offset, unsigned shift)
{
	writer->bytes->size = offset;
	writer->shift = shift;
	writer->end = writer->run->begin_ns >> shift;
}

static int compare_spans(const void *left, const void *right)
{
	const struct span *a = left, *b = right;
	return (a->end_ns > b->end_ns) - (a->end_ns < b->end_ns);
}

static void put_spans(struct writer *writer)
{
	/* Each of an app's contexts sends its frames in batches of its own. */
	const struct array *spans = &writer->plot->series->spans;
	const struct span *all = spans->data;
	struct array sorted = { 0 };
	for (size_t i = 1; i < array_count(spans, struct span) && !sorted.size; i++) {
		if (all[i].end_ns < all[i - 1].end_ns)
			array_append(&sorted, all, spans->size);
	}
	array_sort(&sorted, sizeof(struct span), compare_spans);
	spans = sorted.size ? &sorted : spans;

	array_for_each(const struct span, span, spans)
		put_stretch(writer, span->begin_ns >> writer->shift, span->end_ns >> writer->shift,
			    span->value, NULL, 0);
	array_finish(&sorted);
}

static void put_buckets(struct writer *writer, const struct timeline *timeline)
{
	const struct run *run = writer->run;
	unsigned shift = writer->shift, coarser = shift - timeline->shift;
	int64_t count = (int64_t)array_count(&timeline->buckets, struct tally);
	int64_t last = (timeline->first + count - 1) >> coarser;
	for (int64_t i = timeline->first >> coarser; count > 0 && i <= last; i++) {
		struct tally tally = timeline_tally(timeline, i << shift, (i + 1) << shift);
		if (!(tally.weight > 0))
			continue;
		int64_t width_ns =
			MIN((i + 1) << shift, run->end_ns) - MAX(i << shift, run->begin_ns);
		bool is_whole = tally.covered_ns > (double)width_ns * (1 - 1e-9);
		put_stretch(writer, i, i + 1, tally_mean(tally), &tally,
			    (tally.min < tally.max ? HAS_RANGE : 0) |
				    (writer->plot->is_of_frames || !is_whole ? HAS_WEIGHT : 0));
	}
}

/* Returns whether it had to average. */
static bool put_plot(struct writer *writer, size_t budget)
{
	const struct series *series = writer->plot->series;
	int64_t begin_ns = writer->run->begin_ns, end_ns = writer->run->end_ns;
	size_t offset = writer->bytes->size;
	if (series->detail &&
	    array_count(&series->spans, struct span) * LEAST_SPAN_BYTES <= budget) {
		start(writer, offset, timeline_shift_for(begin_ns, end_ns, FINEST_STEPS));
		put_spans(writer);
		if (writer->bytes->size - offset <= budget)
			return false;
	}

	size_t capacity = MAX(budget / USUAL_BUCKET_BYTES, LEAST_BUCKETS);
	_Atomic int64_t memory_left = 0;
	struct timeline own = { capacity, &memory_left,
				.shift = timeline_shift_for(begin_ns, end_ns, capacity) };
	series_spread_spans(series, &own);
	const struct timeline *timeline = series->detail ? &own : &series->timeline;
	unsigned widest = timeline_shift_for(begin_ns, end_ns, LEAST_BUCKETS);
	unsigned shift = MAX(own.shift, timeline->shift);
	do {
		start(writer, offset, shift);
		put_buckets(writer, timeline);
	} while (writer->bytes->size - offset > budget && shift++ < widest);
	timeline_finish(&own);
	return true;
}

static size_t need_per_share(const struct plot *plot)
{
	const struct series *series = plot->series;
	size_t need = series->detail ? array_count(&series->spans, struct span) * LEAST_SPAN_BYTES
				     : array_count(&series->timeline.buckets, struct tally) *
					       USUAL_BUCKET_BYTES;
	return need / plot->shares;
}

static int compare_needs(const void *left, const void *right)
{
	size_t a = need_per_share(left), b = need_per_share(right);
	return (a > b) - (a < b);
}

void plots_encode(struct array *plots, const struct run *run, size_t budget, struct array *bytes)
{
	/* Those that need least go first, so that the others get the bytes that they leave. */
	array_sort(plots, sizeof(struct plot), compare_needs);
	size_t shares = 0;
	array_for_each(const struct plot, plot, plots)
		shares += plot->shares;

	array_for_each(const struct plot, plot, plots) {
		struct writer writer = { .plot = plot, run, bytes };
		size_t begin = bytes->size, left = budget - MIN(begin, budget);
		bool is_averaged = put_plot(&writer, left / MAX(shares, 1) * plot->shares);
		shares -= plot->shares;

		int64_t start_ns = run->begin_ns >> writer.shift << writer.shift;
		json_put_integer(plot->place, "begin", (int64_t)begin);
		json_put_integer(plot->place, "end", (int64_t)bytes->size);
		json_put_integer(plot->place, "start_ns", start_ns - run->origin_ns);
		json_put_integer(plot->place, "step_ns", INT64_C(1) << writer.shift);
		json_put_flag(plot->place, "averaged", is_averaged);
	}
}
