/*
 * What apps hand to the recorder: on Linux a ring in shared memory, on Android batches in a file.
 * The layouts are the same for 32-bit and 64-bit processes. Times are on CLOCK_BOOTTIME.
 */
#ifndef PROBES_APP_TRANSPORT_PROTOCOL_H
#define PROBES_APP_TRANSPORT_PROTOCOL_H

#include <stdatomic.h>
#include <stdint.h>

/* Where apps look, unless the environment variable names another socket. */
#define FRAMES_SOCKET "@gputap-frames"
#define FRAMES_SOCKET_VARIABLE "GPUTAP_FRAMES"

/* `record -- COMMAND` sets this to its command's id, in hexadecimal, and apps hand it back. */
#define COMMAND_ID_VARIABLE "GPUTAP_COMMAND"

#define FRAME_RING_MAGIC UINT32_C(0x31525447)  /* "GTR1" */
#define FRAME_BATCH_MAGIC UINT32_C(0x31425447) /* "GTB1" */

#define FRAME_RING_RECORDS 16384
#define FRAME_BATCH_RECORDS 256
#define FRAME_NAME_SIZE 48
#define FRAME_PROCESS_NAME_SIZE 256

/* Streams below the first number carry whole frames, and the rest carry passes. */
#define FRAME_STREAMS 64
#define ALL_STREAMS 1024

/* Why a measurement has no GPU time. */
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
	/* From here on the driver answered, and its answer was discarded. */
	NO_GPU_FAILED,
	NO_GPU_DISJOINT,
	NO_GPU_IMPOSSIBLE,
	NO_GPU_COUNT,
};

#define NO_GPU_VARIABLE "GPUTAP_NO_GPU_TIMING"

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
		[NO_GPU_FAILED] = "the timer query failed",
		[NO_GPU_DISJOINT] = "the GPU's clock was disturbed",
		[NO_GPU_IMPOSSIBLE] = "the driver gave an impossible duration",
	};
	return texts[reason];
}

struct frame_record {
	int64_t cpu_begin_ns;
	int64_t cpu_ns;
	int64_t gpu_begin_ns; /* these three may be FRAME_UNKNOWN */
	int64_t gpu_ns;
	int64_t interval_ns;
	uint32_t stream;
	uint16_t no_gpu;
	uint16_t is_from_layer;
	char pass_name[FRAME_NAME_SIZE];
};

/* An app sends this as a sealed memfd, with one byte, and then only keeps the socket open. */
struct frame_ring {
	/* Written by the app. */
	uint32_t magic;
	_Atomic uint32_t written;
	_Atomic uint32_t dropped;

	/* Written by the recorder. */
	_Atomic uint32_t read;
	_Atomic uint32_t is_unwanted; /* 0 at first, so that an app's first frames are kept */

	/* Its first argument. The recorder could be made to block by reading that from /proc. */
	char process_name[FRAME_PROCESS_NAME_SIZE];
	_Alignas(8) _Atomic int64_t unfinished_since_ns[FRAME_STREAMS];
	struct frame_record records[FRAME_RING_RECORDS];
};

/* Followed by `count` records. */
struct frame_batch {
	uint32_t magic;
	uint32_t count;
	uint32_t dropped;
	int32_t pid;
	char process_name[112];
};

_Static_assert(sizeof(struct frame_record) == 96, "same layout on every ABI");
_Static_assert(sizeof(struct frame_ring) == 792 + 96 * FRAME_RING_RECORDS, "likewise");
_Static_assert(sizeof(struct frame_batch) == 128, "likewise");

#endif
