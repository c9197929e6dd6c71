#ifndef BASE_FRAME_H
#define BASE_FRAME_H

#include <stdbool.h>
#include <stdint.h>

#define FRAME_UNKNOWN INT64_C(-1)

enum frame_kind {
	FRAME_KIND_FRAME,
	FRAME_KIND_SUBMISSION, /* what one call gave to a queue */
	FRAME_KIND_PASS,       /* a render pass, or what a named timer covers */
	FRAME_KIND_DISPATCH,
	FRAME_KIND_COUNT,
};

enum frame_api {
	FRAME_API_GL,
	FRAME_API_VULKAN,
	FRAME_API_DISPLAY, /* seen from outside the app, as it reached the screen */
	FRAME_API_COUNT,
};

static inline const char *frame_api_name(enum frame_api api)
{
	static const char *const names[FRAME_API_COUNT] = { "gl", "vulkan", "display" };
	return names[api];
}

enum frame_statistic {
	FRAME_VERTICES,
	FRAME_PRIMITIVES,
	FRAME_FRAGMENTS,
	FRAME_COMPUTE_INVOCATIONS,
	FRAME_STATISTIC_COUNT,
};

/* A Vulkan queue is known by its family and its index in the family. */
#define FRAME_QUEUE(family, index) ((uint16_t)((family) << 8 | ((index)&0xff)))
#define FRAME_QUEUE_FAMILY(queue) ((unsigned)(queue) >> 8)
#define FRAME_QUEUE_INDEX(queue) ((unsigned)(queue)&0xff)

/* One timed frame of an app, or a part of one, on the trace clock. */
struct frame {
	enum frame_kind kind;
	enum frame_api api;
	int32_t pid;
	uint32_t uid; /* of the process, as the kernel gave it */
	const char *process_name;
	uint64_t command_id; /* of the `record -- COMMAND` that the process runs under, or 0 */

	uint32_t stream; /* a surface or a timer; frames of one stream never overlap on the CPU */
	int32_t tid;     /* the thread that ended the frame or submitted the work, or 0 */
	const char *renderer; /* these two are the stream's, and may be NULL */
	const char *driver;
	uint32_t number;       /* of the frame in its stream, from 1; 0 if unknown */
	const char *pass_name; /* NULL for a whole frame, and only for that */

	int64_t cpu_begin_ns;
	int64_t cpu_ns; /* these six may be FRAME_UNKNOWN; this one only in a context's first frame
			 */
	int64_t gpu_begin_ns;
	int64_t gpu_ns;
	int64_t interval_ns;   /* since the end of the stream's previous frame */
	int64_t thread_cpu_ns; /* how long the thread was on a CPU during the interval */
	int64_t compile_ns;    /* how much of the interval went to shaders and pipelines */

	const char *no_gpu_reason; /* why gpu_ns is unknown, or NULL */
	bool discarded;            /* the driver gave a result, and it was failed or impossible */
	bool is_secondary;   /* another stream of the process has lately had most of its frames */
	bool is_device_lost; /* the app's driver said so */

	/* For Vulkan's submissions, passes and dispatches. */
	uint16_t queue;
	uint32_t submission;
	const int64_t *statistics; /* NULL, or by enum frame_statistic; each may be FRAME_UNKNOWN */
};

/* A hitch is a frame that stands out from most of the frames around it, itself among them. */
#define HITCH_NEIGHBOURS 10 /* on each side */
#define HITCH_LEAST_EXCESS_NS INT64_C(8000000)

static inline bool frame_stands_out(int64_t interval_ns, int64_t other_ns)
{
	return interval_ns - other_ns >= other_ns &&
	       interval_ns - other_ns >= HITCH_LEAST_EXCESS_NS;
}

/* Whether this is work on a Vulkan queue. Its CPU side is the call that submitted it. */
static inline bool frame_is_on_queue(const struct frame *frame)
{
	return frame->api == FRAME_API_VULKAN && frame->kind != FRAME_KIND_FRAME;
}

#endif
