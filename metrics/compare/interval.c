#include "metrics/compare/interval.h"

#include <math.h>
#include <stdbool.h>

#include "base/util.h"

#define BISECTIONS 40

struct spread spread_of(const double *values, size_t count)
{
	/* Welford's update, which gives equal values a deviation of exactly 0. */
	struct spread spread = { 0 };
	double squares = 0;
	for (size_t i = 0; i < count; i++) {
		if (isnan(values[i]))
			continue;
		double step = values[i] - spread.mean;
		spread.mean += step / (double)++spread.count;
		squares += step * (values[i] - spread.mean);
	}
	spread.mean = spread.count ? spread.mean : NAN;
	spread.deviation = spread.count > 1 ? sqrt(squares / (double)(spread.count - 1)) : NAN;
	return spread;
}

/* The share of Student's distribution within t = sqrt(freedom) * tan(angle), as a series. */
static double student_share(double angle, size_t freedom)
{
	bool is_odd = freedom % 2;
	double cosine = cos(angle), term = is_odd ? cosine : 1, sum = 0;
	for (size_t power = is_odd; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
	}
	return is_odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_t(double confidence, size_t freedom)
{
	double low = 0, high = M_PI_2;
	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;
		if (student_share(middle, freedom) < confidence)
			low = middle;
		else
			high = middle;
	}
	return sqrt((double)freedom) * tan(high);
}

static double variance_of_mean(struct spread spread)
{
	return spread.deviation * spread.deviation / (double)spread.count;
}

/* Welch's degrees of freedom are rounded down, which errs towards a wider interval. */
static double welch_t(struct spread old, struct spread new, double confidence)
{
	if (old.count < MIN_RUNS || new.count < MIN_RUNS)
		return NAN;
	double share = variance_of_mean(old) / (variance_of_mean(old) + variance_of_mean(new));
	double freedom = 1 / (share * share / (double)(old.count - 1) +
			      (1 - share) * (1 - share) / (double)(new.count - 1));
	size_t least = MIN(old.count, new.count) - 1;
	return student_t(confidence, (size_t)fmax(freedom + 1e-9, (double)least));
}

struct interval interval_of_difference(struct spread old, struct spread new, double confidence)
{
	double difference = new.mean - old.mean;
	double margin =
		welch_t(old, new, confidence) * sqrt(variance_of_mean(old) + variance_of_mean(new));
	return (struct interval){ difference, difference - margin, difference + margin };
}

static double percent_of_zero(double difference)
{
	return difference == 0 ? 0 : difference * INFINITY;
}

struct interval interval_of_change(struct spread old, struct spread new, double confidence)
{
	if (old.mean == 0 && !(old.deviation > 0)) {
		struct interval difference = interval_of_difference(old, new, confidence);
		return (struct interval){ percent_of_zero(difference.estimate),
					  percent_of_zero(difference.low),
					  percent_of_zero(difference.high) };
	}

	/* The ratios r for which new - r * old could be 0 lie between the roots of a quadratic. */
	double ratio = new.mean / old.mean, percent = copysign(100, old.mean);
	double t_squared = pow(welch_t(old, new, confidence) / old.mean, 2);
	double old_noise = t_squared * variance_of_mean(old);
	double new_noise = t_squared * variance_of_mean(new);
	struct interval change = { (ratio - 1) * percent, NAN, NAN };
	if (old_noise < 1) {
		double margin = sqrt(ratio * ratio * old_noise + (1 - old_noise) * new_noise);
		double one = ((ratio - margin) / (1 - old_noise) - 1) * percent;
		double other = ((ratio + margin) / (1 - old_noise) - 1) * percent;
		change.low = fmin(one, other);
		change.high = fmax(one, other);
	}
	return change;
}
