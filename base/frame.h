#ifndef BASE_FRAME_H
#define BASE_FRAME_H

#include <stdbool.h>
#include <stdint.h>

#define FRAME_UNKNOWN INT64_C(-1)

/* One timed frame or pass of an app, on the trace clock. */
struct frame {
	int32_t pid;
	const char *process_name;
	uint64_t command_id; /* of the `record -- COMMAND` that the process runs under, or 0 */
	uint32_t stream; /* a context or a timer; frames of one stream never overlap on the CPU */
	const char *pass_name; /* NULL for a whole frame */

	int64_t cpu_begin_ns;
	int64_t cpu_ns;
	int64_t gpu_begin_ns; /* these three may be FRAME_UNKNOWN */
	int64_t gpu_ns;
	int64_t interval_ns; /* since the end of the stream's previous frame */

	const char *no_gpu_reason; /* why gpu_ns is unknown, or NULL */
	bool discarded;            /* the driver gave a result, and it was failed or impossible */
};

#endif
