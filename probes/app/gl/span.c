#include "probes/app/gl/span.h"

#include "base/clock.h"
#include "base/frame.h"
#include "base/util.h"

/* Shorter waits are within the error of placing a span, and too short to mislead. */
#define SHORTEST_WAIT_NS NS_PER_MS

int64_t span_possible_wait_ns(const struct gl_span *span, int64_t gpu_begin_ns, int64_t gpu_ns)
{
	if (gpu_begin_ns != FRAME_UNKNOWN)
		return MAX(MIN(span->end_ns - gpu_begin_ns, gpu_ns), 0);
	/* With no common clock, the only sign is that the GPU took just as long as the app. */
	int64_t issuing_ns = span->end_ns - span->begin_ns;
	return MAX(gpu_ns, issuing_ns) - MIN(gpu_ns, issuing_ns) < gpu_ns / 10 ? gpu_ns : 0;
}

bool spans_may_be_a_wait(const struct gl_span_totals *totals, bool draws_on_app_thread)
{
	int64_t asleep_ns = MIN(totals->possible_wait_ns, totals->off_cpu_ns);
	if (asleep_ns > MAX(totals->gpu_ns / 4, SHORTEST_WAIT_NS))
		return true;
	/* A GPU that ends soon after the app does has kept up with it, and may have idled. */
	return !draws_on_app_thread &&
	       totals->possible_wait_ns > MAX(totals->gpu_ns / 4 * 3, SHORTEST_WAIT_NS);
}
