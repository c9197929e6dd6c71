/*
 * What became of KGSL's counter registers between two reads. The GPU slumbers once it has been left
 * alone for a while. Each boot after that clears the bus counters, and on some chips all the
 * others.
 */
#ifndef PROBES_ADRENO_KGSL_SLUMBER_H
#define PROBES_ADRENO_KGSL_SLUMBER_H

#include <stdbool.h>

/* What is known about an interval. Android may close the files that tell of boots and faults. */
struct kgsl_interval {
	bool knows_boots;
	bool knows_faults;
	bool booted;
	bool could_slumber; /* the reads were further apart than the driver's idle timer */
	bool was_unwatched; /* for that long, so work may have come and been slept on */
	bool had_work;      /* by the busy counter, or true without one */

	bool core_fell; /* any register that is not a bus counter */
	bool bus_fell;
	bool clock_leapt;  /* the cycle counter rose by more than any clock could give */
	bool clock_is_old; /* it holds more than any clock could give since a recent boot */
};

enum kgsl_fate {
	KGSL_RAN_ON,
	KGSL_CLEARED, /* and they hold all the work since the last read */
	KGSL_LOST,
};

struct kgsl_fates {
	enum kgsl_fate core, bus;
	const char *reason; /* for a loss */
};

/* `slumber_clears_core` is what earlier intervals have shown, and starts out false. */
struct kgsl_fates kgsl_judge_interval(const struct kgsl_interval *interval,
				      bool *slumber_clears_core);

#endif
