/* Reads a struct process_interest, which the daemon changes from another thread. */
#ifndef PROBES_SYSTEM_INTEREST_H
#define PROBES_SYSTEM_INTEREST_H

#include "base/clock.h"
#include "base/util.h"
#include "probes/source.h"

/* The scheduler counts in ticks of up to 10 ms, so a shorter period would be mostly noise. */
#define SYSTEM_PERIOD_NS (200 * NS_PER_MS)

static inline bool interest_has_app(const struct process_interest *interest, int32_t pid)
{
	for (size_t i = 0; i < ARRAY_LEN(interest->apps); i++) {
		if (atomic_load_explicit(&interest->apps[i], memory_order_relaxed) == pid)
			return true;
	}
	return false;
}

static inline bool interest_is_empty(const struct process_interest *interest)
{
	int32_t any = 0;
	for (size_t i = 0; i < ARRAY_LEN(interest->apps); i++)
		any |= atomic_load_explicit(&interest->apps[i], memory_order_relaxed);
	for (size_t i = 0; i < ARRAY_LEN(interest->ancestors); i++)
		any |= atomic_load_explicit(&interest->ancestors[i], memory_order_relaxed);
	return !any;
}

#endif
