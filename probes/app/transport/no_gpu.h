/* Why a measurement has no GPU time. The numbers are part of the protocol. */
#ifndef PROBES_APP_TRANSPORT_NO_GPU_H
#define PROBES_APP_TRANSPORT_NO_GPU_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum no_gpu {
	NO_GPU_NONE,
	NO_GPU_CONTEXT,
	NO_GPU_EXTENSION,
	NO_GPU_FALSE_DURATIONS,
	NO_GPU_TURNED_OFF,
	NO_GPU_QUERY_IN_USE,
	NO_GPU_NAME_TAKEN,
	NO_GPU_WORK,
	NO_GPU_BUSY,
	NO_GPU_ENDED,
	NO_GPU_WAITED,
	NO_GPU_QUEUE,
	NO_GPU_UNTIMED_WORK,
	NO_GPU_DEVICE_LOST,
	/* From here on the driver answered, and its answer was discarded. */
	NO_GPU_FAILED,
	NO_GPU_DISJOINT,
	NO_GPU_IMPOSSIBLE,
	NO_GPU_COUNT,
};

#define NO_GPU_VARIABLE "GPUTAP_NO_GPU_TIMING"

static inline bool no_gpu_is_requested(void)
{
	const char *value = getenv(NO_GPU_VARIABLE);
	return value && value[0] && strcmp(value, "0") != 0;
}

static inline const char *no_gpu_text(enum no_gpu reason)
{
	static const char *const texts[NO_GPU_COUNT] = {
		[NO_GPU_CONTEXT] = "no GL context is current, or it was lost",
		[NO_GPU_EXTENSION] = "the driver has no timer queries",
		[NO_GPU_FALSE_DURATIONS] = "llvmpipe's timer queries give false durations",
		[NO_GPU_TURNED_OFF] = (NO_GPU_VARIABLE " is set"),
		[NO_GPU_QUERY_IN_USE] = "the app needs the driver's only timer",
		[NO_GPU_NAME_TAKEN] = "the app used the name of a timer query in flight",
		[NO_GPU_WORK] = "the frame drew nothing",
		[NO_GPU_BUSY] = "all timer queries were still in flight",
		[NO_GPU_ENDED] = "the context ended before the result came",
		[NO_GPU_WAITED] = "the GPU's work cannot be told from its wait for the app",
		[NO_GPU_QUEUE] = "the queue has no timestamps",
		[NO_GPU_UNTIMED_WORK] = "some of the work was of a kind that cannot be timed",
		[NO_GPU_DEVICE_LOST] = "the device was lost",
		[NO_GPU_FAILED] = "the timer query failed",
		[NO_GPU_DISJOINT] = "the GPU's clock was disturbed",
		[NO_GPU_IMPOSSIBLE] = "the driver gave an impossible duration",
	};
	return texts[reason];
}

#endif
