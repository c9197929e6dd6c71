/* Turns the successive readings of a device, or of one process, into values of counters. */
#ifndef DAEMON_RECORDING_METER_H
#define DAEMON_RECORDING_METER_H

#include "daemon/recording/choice.h"

struct meter_input {
	unsigned index;
	enum input_kind kind;
	uint64_t baseline;
	double banked; /* its rise so far in this interval, before the baseline */
};

struct meter {
	struct array inputs; /* struct meter_input */
	double *values;      /* by input index: levels, and the rise of totals */
	int64_t time_ns;     /* of the latest reading, or 0 */
	double seconds;      /* since the one before */
	int64_t baseline_ns; /* later than time_ns once something is banked */
	int64_t unseen_ns; /* how much of this interval fell between a reading and a new baseline */
	const char *problem; /* why the latest reading gives less than it should, or NULL */
};

/* For the inputs of an array of struct counter_choice, all of one source. */
void meter_init(struct meter *meter, const struct array *choices);
void meter_finish(struct meter *meter);

/* The next reading will only be a baseline for the totals. */
void meter_restart(struct meter *meter);

/* Ends an interval. */
void meter_advance(struct meter *meter, const union reading *readings, int64_t time_ns);

/*
 * These two carry an interval over a change in the totals' origins, with the last reading before it
 * and the first after. The moment between is taken to be like the rest of the interval.
 */
void meter_bank(struct meter *meter, const union reading *readings, int64_t time_ns);
void meter_rebase(struct meter *meter, const union reading *readings, int64_t time_ns);

/* Each choice over the latest interval. An impossible result is NaN, and sets meter->problem. */
void meter_evaluate(struct meter *meter, const struct array *choices, double *values);

#endif
