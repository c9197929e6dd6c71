/* Where counter ids hold. Inline ones are global, and each interned descriptor has its own. */
#ifndef METRICS_READER_SCOPE_H
#define METRICS_READER_SCOPE_H

#include "metrics/reader/cursor.h"

struct scope {
	uint32_t serial;        /* 0 for the inline one */
	struct array shortcuts; /* struct cursor * or NULL, with the lower ids as its index */
	struct map high_ids;    /* struct cursor *, for the rest */
};

void scope_finish(struct scope *scope);

/* Gives ids their counters. Returns false for a malformed GpuCounterDescriptor. */
bool scope_read_descriptor(struct reader *reader, struct scope *scope, int32_t gpu_id,
			   struct bytes bytes);

/* An id that no descriptor has given gets an unnamed counter. */
struct cursor *scope_search(struct reader *reader, struct scope *scope, int32_t gpu_id,
			    uint32_t id);

/* Returns NULL if it takes a search. */
ALWAYS_INLINE struct cursor *scope_shortcut(struct array shortcuts, uint32_t id)
{
	struct cursor **cursors = shortcuts.data;
	return id < array_count(&shortcuts, struct cursor *) ? cursors[id] : NULL;
}

#endif
