#include "probes/app/vulkan/spans.h"

#include <string.h>

#include "base/util.h"

/* Puts one span in place of those from `first` up to `end`, which may be none. */
static void replace(struct vulkan_spans *spans, size_t first, size_t end, struct vulkan_span span)
{
	memmove(&spans->items[first + 1], &spans->items[end], (spans->count - end) * sizeof(span));
	spans->items[first] = span;
	spans->count = spans->count + 1 - (end - first);
}

/* What `old` covers outside the new span. Its cover is taken to be evenly spread. */
static int64_t covered_outside_ns(struct vulkan_span old, int64_t begin_ns, int64_t end_ns)
{
	int64_t outside_ns = MAX(begin_ns - old.begin_ns, 0) + MAX(old.end_ns - end_ns, 0);
	int64_t length_ns = old.end_ns - old.begin_ns;
	if (old.covered_ns == length_ns)
		return outside_ns;
	return (int64_t)((double)outside_ns * (double)old.covered_ns / (double)length_ns);
}

void spans_add(struct vulkan_spans *spans, int64_t begin_ns, int64_t end_ns)
{
	struct vulkan_span *items = spans->items;
	if (spans->count == VULKAN_MAX_SPANS)
		replace(spans, 0, 2,
			(struct vulkan_span){ items[0].begin_ns, items[1].end_ns,
					      items[0].covered_ns + items[1].covered_ns });

	size_t end = spans->count;
	while (end > 0 && items[end - 1].begin_ns > end_ns)
		end--;
	struct vulkan_span joined = { begin_ns, end_ns, end_ns - begin_ns };
	size_t first = end;
	while (first > 0 && items[first - 1].end_ns >= begin_ns) {
		struct vulkan_span old = items[--first];
		joined.begin_ns = MIN(joined.begin_ns, old.begin_ns);
		joined.end_ns = MAX(joined.end_ns, old.end_ns);
		joined.covered_ns += covered_outside_ns(old, begin_ns, end_ns);
	}
	replace(spans, first, end, joined);
}

int64_t spans_total_ns(const struct vulkan_spans *spans)
{
	int64_t total_ns = 0;
	for (size_t i = 0; i < spans->count; i++)
		total_ns += spans->items[i].covered_ns;
	return total_ns;
}
