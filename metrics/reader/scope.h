/*
 * What a counter id stands for. Perfetto's inline ids are global, but producers that know nothing
 * of each other do pick the same ones. So an id means what it was described as on its own sequence
 * and GPU, and only otherwise what another said. An interned descriptor has ids of its own.
 */
#ifndef METRICS_READER_SCOPE_H
#define METRICS_READER_SCOPE_H

#include "metrics/reader/cursor.h"

/* The values and descriptors of one GPU on one sequence, or of one interned descriptor. */
struct counter_scope {
	uint64_t origin; /* the sequence's id, or from SCOPE_FIRST_INTERNED on a serial number */
	int32_t gpu_id;
	struct array shortcuts; /* the aggregator's: struct value_buffer * or NULL, by id */
};

#define SCOPE_FIRST_INTERNED (UINT64_C(1) << 32)

/* Gives ids their counters. Returns false for a malformed GpuCounterDescriptor. */
bool scope_read_descriptor(struct aggregator *aggregator, const struct counter_scope *scope,
			   struct bytes bytes);

/* An id that no descriptor has given gets an unnamed counter. */
struct track_cursor *scope_search(struct aggregator *aggregator, const struct counter_scope *scope,
				  uint32_t id);

#endif
