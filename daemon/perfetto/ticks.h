/*
 * Shapes counters as Android's CTS wants them: one packet per tick for all sources together, no
 * NaN, and only the first and last of a run of zeros. A gap is a zero too, GAP_AS_ZERO, or the
 * value after it would seem to cover it. Where a run turns from true zeros to a gap or back, the
 * sample is kept, but hidden from all readers but ours.
 */
#ifndef DAEMON_PERFETTO_TICKS_H
#define DAEMON_PERFETTO_TICKS_H

#include "daemon/encoder/packet.h"

/* All zeros but `period_ns` is empty. */
struct traced_ticks {
	int64_t period_ns;
	struct array series;  /* struct counter_series, by counter id */
	struct array samples; /* struct source_sample, not yet written */
	struct array values;  /* struct counter_value, those of the samples */
	struct array scratch;
	uint64_t sample_count;
};

void ticks_finish(struct traced_ticks *ticks);

/* One source's values. Each source comes in time order, but not all of them together. */
void ticks_add(struct traced_ticks *ticks, int64_t time_ns, const struct counter_value *values,
	       size_t count);

/* Both return the bytes written. The first holds back the latest ticks, which may still grow. */
size_t ticks_write_settled(struct traced_ticks *ticks, struct packets *out);
size_t ticks_write_all(struct traced_ticks *ticks, struct packets *out);

/* Adds the last zero of each run. Any more values could make three in a row. */
void ticks_end_runs(struct traced_ticks *ticks);

#endif
