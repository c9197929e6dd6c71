/*
 * Work that a fake GL driver gives a fake GPU, from another process: what it adds to each hardware
 * counter, evenly from its beginning to its end. This comes on top of the fake's own rates.
 */
#ifndef TESTS_SUPPORT_FAKE_JOB_H
#define TESTS_SUPPORT_FAKE_JOB_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

#define FAKE_JOB_COUNTERS 64

struct fake_job {
	int64_t begin_ns, end_ns;
	unsigned count;
	struct fake_job_counter {
		unsigned block, index;
		double adds;
		double before; /* set by fake_job_submit */
	} counters[FAKE_JOB_COUNTERS];
};

/* The job before it must have ended, and have listed the same counters. */
void fake_job_submit(const struct fake_job *job);

/* NULL before the first, which costs no system call to learn. */
const struct fake_job *fake_job_latest(void);

/* What all jobs up to this one, which may be NULL, had counted by then. */
uint64_t fake_job_total(const struct fake_job *job, unsigned block, unsigned index,
			int64_t time_ns);

#pragma GCC visibility pop

#endif
