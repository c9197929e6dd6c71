/* A source made of system-wide perf events of one PMU, which are read together in one call. */
#ifndef PROBES_LINUX_PERF_GROUP_H
#define PROBES_LINUX_PERF_GROUP_H

#include "probes/gpu.h"
#include "probes/source.h"

#define PERF_DEVICES "/sys/bus/event_source/devices"
#define PERF_GROUP_MAX_EVENTS 128

/*
 * Returns NULL if the kernel has no such PMU, or if it is closed to us. The latter adds an
 * obstacle, which is also the reason if the GPU ends up without `role`.
 */
struct source *perf_group_create(struct gpu *gpu, const char *name, const char *pmu, enum role role,
				 enum source_power power);

/* Adds a total: the sum of the events that perf_group_add_event then gives it. */
void perf_group_add_input(struct source *source, const char *name, bool signals_work);

/* The kernel may turn out to lack the event. An input with no event is missing. */
void perf_group_add_event(struct source *source, uint64_t config);

/* The number in an event's description, such as "config=0x2000" or "event=0x04". */
bool perf_read_event(const char *pmu, const char *event, uint64_t *config);

#endif
