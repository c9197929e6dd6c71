/* The numbers behind the page's bar charts. The caller owns the JSON. */
#ifndef METRICS_REPORT_CHARTS_H
#define METRICS_REPORT_CHARTS_H

#include "metrics/json.h"
#include "metrics/run.h"

/* How far an axis that some frame times share should reach. */
double chart_range(const struct series *const *series, size_t count);

/* {width, counts}: bars of a round width from 0. The last has all that is past the others. */
struct json_object *chart_histogram(const struct series *series, double range);

/* Rows of {low_khz, high_khz, ns}, rising. A clock with many steps is put in bands. */
struct json_object *chart_residency(const struct track *track);

/* The longest of a stream's hitches, as rows of {time_ns, interval_ms, gpu_ms, cpu_ms, ...}. */
struct json_object *chart_hitches(const struct run *run, const struct frames *stream, size_t most);

#endif
