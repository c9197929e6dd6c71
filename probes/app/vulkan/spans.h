/* The union of spans of time, which may arrive in any order. It takes a fixed amount of memory. */
#ifndef PROBES_APP_VULKAN_SPANS_H
#define PROBES_APP_VULKAN_SPANS_H

#include <stddef.h>
#include <stdint.h>

#define VULKAN_MAX_SPANS 64

struct vulkan_span {
	int64_t begin_ns;
	int64_t end_ns;
	int64_t covered_ns;
};

/*
 * The items are disjoint and in order. When they are too many, the first two become one that is
 * covered only in part. The union stays exact unless a later span begins or ends inside that one.
 */
struct vulkan_spans {
	size_t count;
	struct vulkan_span items[VULKAN_MAX_SPANS];
};

void spans_add(struct vulkan_spans *spans, int64_t begin_ns, int64_t end_ns);
int64_t spans_total_ns(const struct vulkan_spans *spans);

#endif
