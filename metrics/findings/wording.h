/* Each of these adds a finding to the run, as sentences and as the figures behind them. */
#ifndef METRICS_FINDINGS_WORDING_H
#define METRICS_FINDINGS_WORDING_H

#include "metrics/findings/verdict.h"

#define KIND_THROTTLING "throttling"

void word_change(struct run *run, const struct subject *subject, const struct change *change);
void word_steady_run(struct run *run, const struct subject *subject, const struct change *whole);
void word_stall(struct run *run, const struct subject *subject, double usual_interval_ms);
void word_hang(struct run *run, const struct frames *frames);

struct growth {
	const struct track *track;
	int64_t begin_ns, end_ns;
	double before_bytes, after_bytes;
};

void word_memory_growth(struct run *run, const struct growth *growth);

#endif
