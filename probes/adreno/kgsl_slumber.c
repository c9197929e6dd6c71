#include "probes/adreno/kgsl_slumber.h"

struct kgsl_fates kgsl_judge_interval(const struct kgsl_interval *interval,
				      bool *slumber_clears_core)
{
	/*
	 * The boot count rises after a reset and after slumber alike, so timing tells them apart.
	 */
	if (interval->clock_leapt ||
	    (interval->booted && !interval->knows_faults && !interval->could_slumber))
		return (struct kgsl_fates){ KGSL_LOST, KGSL_LOST, "the GPU was restarted" };

	bool may_have_booted = interval->knows_boots ? interval->booted : interval->could_slumber;
	if (!may_have_booted || (interval->core_fell && interval->clock_is_old)) {
		return (struct kgsl_fates){
			interval->core_fell ? KGSL_LOST : KGSL_RAN_ON,
			interval->core_fell || interval->bus_fell ? KGSL_LOST : KGSL_RAN_ON,
			"a counter went backwards",
		};
	}

	/* A register that was cleared need not fall: the new burst may have passed the old one. */
	*slumber_clears_core |= interval->core_fell;
	bool core_ran_on = !*slumber_clears_core || interval->clock_is_old;
	bool booted = interval->booted || interval->core_fell || interval->bus_fell;
	bool was_idle = core_ran_on && !interval->had_work;

	enum kgsl_fate cleared = KGSL_LOST;
	if (booted && (was_idle || !interval->was_unwatched))
		cleared = KGSL_CLEARED;
	else if (was_idle)
		cleared = KGSL_RAN_ON;
	return (struct kgsl_fates){ core_ran_on ? KGSL_RAN_ON : cleared, cleared,
				    "the GPU slept, which clears these counters" };
}
