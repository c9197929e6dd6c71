#include "metrics/analyses/segments.h"

/* In standard errors. It is high because the search tries every boundary, and noise fits some. */
#define LEAST_SIGNIFICANCE 6.0

/* For normal noise, the median step between neighbours is this many standard deviations. */
#define MEDIAN_STEP_IN_SIGMAS 0.954

struct stretch {
	struct segment segment;
	double levels[MAX_SIGNALS]; /* medians, so that a spike does not make a stretch */
	double counts[MAX_SIGNALS];
};

/* It works on logarithms, where a ratio is a difference. */
struct search {
	size_t signal_count, least_length;
	double logs[MAX_SIGNALS][GRID_BUCKETS];
	double noise[MAX_SIGNALS], least_change[MAX_SIGNALS];
	struct stretch stretches[GRID_BUCKETS];
};

double median_of(const double *values, struct segment segment)
{
	double sorted[GRID_BUCKETS];
	size_t count = 0;
	for (size_t i = segment.first; i < segment.end; i++) {
		if (isnan(values[i]))
			continue;
		size_t place = count++;
		for (; place > 0 && sorted[place - 1] > values[i]; place--)
			sorted[place] = sorted[place - 1];
		sorted[place] = values[i];
	}
	return count ? (sorted[(count - 1) / 2] + sorted[count / 2]) / 2 : NAN;
}

static void add_signal(struct search *search, const struct segment_signal *signal,
		       size_t bucket_count)
{
	size_t index = search->signal_count++;
	double *logs = search->logs[index];
	double steps[GRID_BUCKETS];
	for (size_t i = 0; i < bucket_count; i++) {
		logs[i] = signal->values[i] > 0 ? log(signal->values[i]) : NAN;
		steps[i] = i > 0 ? fabs(logs[i] - logs[i - 1]) : NAN;
	}
	search->noise[index] =
		median_of(steps, (struct segment){ 0, bucket_count }) / MEDIAN_STEP_IN_SIGMAS;
	search->least_change[index] = log(signal->least_ratio);
}

static struct stretch measure(const struct search *search, struct segment segment)
{
	struct stretch stretch = { .segment = segment };
	for (size_t s = 0; s < search->signal_count; s++) {
		stretch.levels[s] = median_of(search->logs[s], segment);
		for (size_t i = segment.first; i < segment.end; i++)
			stretch.counts[s] += !isnan(search->logs[s][i]);
	}
	return stretch;
}

/* How much joining two neighbours would lose, or infinity if they are to stay apart. */
static double cost_of_joining(const struct search *search, const struct stretch *a,
			      const struct stretch *b)
{
	double cost = 0;
	for (size_t s = 0; s < search->signal_count; s++) {
		double change = fabs(a->levels[s] - b->levels[s]);
		if (isnan(change))
			continue;
		double weight = 1 / (1 / a->counts[s] + 1 / b->counts[s]);
		if (fmin(a->counts[s], b->counts[s]) >= (double)search->least_length &&
		    change >= search->least_change[s] &&
		    change * sqrt(weight) >= LEAST_SIGNIFICANCE * search->noise[s])
			return INFINITY;
		cost += weight * change * change;
	}
	return cost;
}

size_t segments_find(const struct segment_signal *signals, size_t signal_count, size_t bucket_count,
		     size_t least_length, struct segment *segments)
{
	struct search search = { .least_length = least_length };
	for (size_t s = 0; s < signal_count; s++)
		add_signal(&search, &signals[s], bucket_count);
	struct stretch *stretches = search.stretches;
	size_t count = bucket_count;
	for (size_t i = 0; i < count; i++)
		stretches[i] = measure(&search, (struct segment){ i, i + 1 });

	/* Joining from the bottom up finds a short dip, which halving from the top would dilute. */
	for (;;) {
		size_t best = 0;
		double best_cost = INFINITY;
		for (size_t i = 1; i < count && best_cost > 0; i++) {
			double cost = cost_of_joining(&search, &stretches[i - 1], &stretches[i]);
			if (cost < best_cost) {
				best_cost = cost;
				best = i;
			}
		}
		if (best == 0)
			break;
		struct segment joined = { stretches[best - 1].segment.first,
					  stretches[best].segment.end };
		stretches[best - 1] = measure(&search, joined);
		memmove(&stretches[best], &stretches[best + 1],
			(--count - best) * sizeof(*stretches));
	}
	for (size_t i = 0; i < count; i++)
		segments[i] = stretches[i].segment;
	return count;
}
