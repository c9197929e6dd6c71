/* What a tick puts in the ring for one source. */
#ifndef DAEMON_SAMPLER_RECORD_H
#define DAEMON_SAMPLER_RECORD_H

#include "base/clock.h"
#include "base/util.h"
#include "probes/sample.h"

enum record_state {
	RECORD_READ, /* the only state with values and rows */
	RECORD_PAUSED,
	RECORD_ASLEEP,
	RECORD_FAILED,
	RECORD_STALLED,
};

struct sampler_record {
	struct sampled_source *sampled;
	int64_t time_ns;
	int64_t period_ns;  /* of the source */
	const char *reason; /* for missing values or a failure; may be NULL */
	int16_t error;      /* a failure's errno */
	uint8_t state;      /* enum record_state */
	bool restarted;
	bool bounds_loss; /* a loss begins or ends here, so no recording skips it */
	bool is_baseline; /* the totals have new origins, but the interval goes on */
	bool is_extra;    /* between ticks, for a recording that starts or stops */
	bool lists_rows;
	bool gpu_was_reset;
	bool gpu_is_off; /* looked up only for the sake of the frequency */
	uint16_t value_count;
	uint16_t row_count;
	uint32_t dropped; /* records that the ring had no room for, just before this one */
	uint32_t missed_ticks;
	uint32_t plan;          /* which decides the inputs that were read */
	union reading values[]; /* then the rows */
};

/* A reading on the heels of another measures too short a time to mean anything. */
static inline int64_t shortest_interval_ns(int64_t period_ns, bool is_last)
{
	return is_last ? MIN(period_ns / 4, 10 * NS_PER_MS) : period_ns / 4;
}

static inline size_t record_size(size_t value_count, size_t row_count)
{
	return sizeof(struct sampler_record) + value_count * sizeof(union reading) +
	       row_count * sample_row_size(value_count);
}

static inline const struct sample_row *record_row(const struct sampler_record *record, size_t index)
{
	return (const void *)((const char *)record + record_size(record->value_count, index));
}

#endif
