/* How a finding is put together, as sentences and as the figures behind them. */
#ifndef METRICS_ANALYSES_WORDING_H
#define METRICS_ANALYSES_WORDING_H

#include "metrics/analyses/analysis.h"
#include "metrics/label.h"

/* The finding is the run's, and valid until the next one begins. */
struct finding *finding_begin(struct run *run, const struct analysis *analysis, int64_t time_ns,
			      int32_t gpu_id, int32_t pid, const char *process);
struct finding *finding_begin_for(struct run *run, const struct analysis *analysis, int64_t time_ns,
				  const struct workload *app);
void finding_say(struct finding *finding, const char *format, ...) PRINTF_LIKE(2);

/* Evidence whose `after` is NaN is left out. */
void finding_cite(struct finding *finding, const char *name, const char *unit, double before,
		  double after);
void finding_cite_measure(struct finding *finding, enum measure measure, double before,
			  double after);
void finding_cite_levels(struct finding *finding, const struct change *change, bool is_steady);

struct process_label workload_label(const struct workload *workload);
struct process_label thread_label(const struct change *change); /* the busiest one afterwards */
struct pretty pretty_level(const struct change *change, enum measure measure); /* afterwards */

/* "from 850 to 510 MHz" */
struct pretty pretty_from_to(double before, double after, const char *unit);
struct pretty pretty_span(const struct change *change, enum measure measure);

/* "At 10:40 " for the finding's own time, or "Between 10:40 and 11:02 " if it ends later. */
void say_when(struct finding *finding, const struct run *run, int64_t last_ns);

/* " while cycles per frame held", if that is known. */
void say_cycles(struct finding *finding, const struct change *change);

/* A sentence on what became of the frame rate, if that is known. */
void say_frame_rate(struct finding *finding, const struct change *change);

#endif
