/* The numbers behind the page's bar charts. */
#ifndef METRICS_REPORT_CHARTS_H
#define METRICS_REPORT_CHARTS_H

#include "metrics/json.h"
#include "metrics/run.h"

/* How far an axis that some frame times share should reach. */
double chart_range(const struct series *const *series, size_t count);

/* "histogram" is {width, counts}: bars of a round width from 0. The last takes all the rest. */
void chart_put_histogram(struct json_object *parent, const struct series *series, double range);

/* "residency" has rows of {low_khz, high_khz, ns}, rising. Many steps are put in bands. */
void chart_put_residency(struct json_object *parent, const struct track *track);

/* "longest_hitches" has rows like those of the summary's "worst". */
void chart_put_hitches(struct json_object *parent, const struct run *run,
		       const struct frames *stream, size_t most);

#endif
