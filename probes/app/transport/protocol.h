/*
 * What apps hand to the recorder: on Linux a ring in shared memory, on Android batches in a file.
 * The layouts are the same for 32-bit and 64-bit processes. Times are on CLOCK_BOOTTIME.
 */
#ifndef PROBES_APP_TRANSPORT_PROTOCOL_H
#define PROBES_APP_TRANSPORT_PROTOCOL_H

#include <stdatomic.h>
#include <stdint.h>

#include "base/frame.h"
#include "probes/app/transport/no_gpu.h"

/* Where apps look, unless the environment variable names another socket. */
#define FRAMES_SOCKET "@gputap-frames"
#define FRAMES_SOCKET_VARIABLE "GPUTAP_FRAMES"

/* `record -- COMMAND` sets this to its command's id, in hexadecimal, and apps hand it back. */
#define COMMAND_ID_VARIABLE "GPUTAP_COMMAND"

/* Set to 1, this asks for passes. An app must have it from its start, to record them all. */
#define PASSES_VARIABLE "GPUTAP_PASSES"

/* On Android, passes are wanted while a file exists whose name is the frames file's plus this. */
#define PASSES_FILE_SUFFIX ".passes"

/* A ring or a batch starts with three letters, and then the version as a digit. */
#define FRAME_PROTOCOL_VERSION 2
#define FRAME_RING_LETTERS UINT32_C(0x525447)  /* "GTR" */
#define FRAME_BATCH_LETTERS UINT32_C(0x425447) /* "GTB" */
#define FRAME_MAGIC(letters) ((letters) | (uint32_t)('0' + FRAME_PROTOCOL_VERSION) << 24)
#define FRAME_MAGIC_LETTERS(magic) ((magic)&0xffffff)

#define FRAME_RING_RECORDS 32768
#define FRAME_BATCH_RECORDS 256
#define FRAME_NAME_SIZE 64
#define FRAME_TEXT_SIZE 96
#define FRAME_PROCESS_NAME_SIZE 256

/* Streams below the first number have frames, and the rest are the library's named timers. */
#define FRAME_STREAMS 64
#define ALL_STREAMS 1024

/*
 * Several parts of one process may time the same frame. To count it once, the recorder does not
 * take a record for a frame if its origin gives way to another that the process has.
 */
enum frame_origin {
	FRAME_ORIGIN_LAYER,
	FRAME_ORIGIN_LIBRARY,  /* gives way to the GL layer */
	FRAME_ORIGIN_UNDER_GL, /* Vulkan as used by zink or ANGLE; gives way to the GL layer too */
	FRAME_ORIGIN_OFF_SCREEN, /* the GL layer's guess at a frame; gives way to the library */
	FRAME_ORIGIN_COUNT,
};

/* Two more kinds of record, which the channel writes ahead of a stream's others. */
#define FRAME_RECORD_RENDERER 0x80
#define FRAME_RECORD_DRIVER 0x81

/* Fields mean what they do in struct frame. Start from frame_record_init. */
struct frame_record {
	uint8_t kind;   /* enum frame_kind */
	uint8_t api;    /* enum frame_api */
	uint8_t origin; /* enum frame_origin */
	uint8_t no_gpu; /* enum no_gpu; unless that is NO_GPU_NONE, both GPU times are unknown */
	uint16_t stream;
	uint16_t queue;
	int32_t tid;
	uint32_t number;     /* for work on a queue, that of the frame which it counts towards */
	uint32_t submission; /* from 1 in the process; a pass has that of its submission */
	uint32_t unused;

	int64_t cpu_begin_ns; /* for work on a queue, these two are the call that submitted it */
	int64_t cpu_ns;       /* may be unknown for a frame whose beginning was not seen */
	int64_t gpu_begin_ns; /* no earlier than cpu_begin_ns; may be unknown beside a gpu_ns */
	int64_t gpu_ns;
	int64_t interval_ns;

	union {
		struct {
			int64_t thread_cpu_ns;
			int64_t compile_ns;
		} frame;
		struct {
			int64_t statistics[FRAME_STATISTIC_COUNT];
			char name[FRAME_NAME_SIZE]; /* may be empty, and need not be terminated */
		} work;
		char text[FRAME_TEXT_SIZE];
	};
};

/* Marks every field that may be unknown as unknown. */
static inline void frame_record_init(struct frame_record *record, enum frame_kind kind,
				     enum frame_api api, enum frame_origin origin)
{
	*record = (struct frame_record){
		.kind = (uint8_t)kind,
		.api = (uint8_t)api,
		.origin = (uint8_t)origin,
		.gpu_begin_ns = FRAME_UNKNOWN,
		.gpu_ns = FRAME_UNKNOWN,
		.interval_ns = FRAME_UNKNOWN,
		/* Through the union, this sets a frame's two fields as well. */
		.work.statistics = { FRAME_UNKNOWN, FRAME_UNKNOWN, FRAME_UNKNOWN, FRAME_UNKNOWN },
	};
}

/* How full a ring may be for a record to go in, so that passes never crowd out frames. */
static inline uint32_t frame_ring_limit(uint8_t kind)
{
	if (kind == FRAME_KIND_PASS || kind == FRAME_KIND_DISPATCH)
		return FRAME_RING_RECORDS / 2;
	return kind == FRAME_KIND_SUBMISSION ? FRAME_RING_RECORDS / 4 * 3 : FRAME_RING_RECORDS;
}

/* The same in every version, so that a recorder can name an app of another, and switch it off. */
struct frame_ring_head {
	/* Written by the app. */
	uint32_t magic;
	_Atomic uint32_t written;
	_Atomic uint32_t dropped;

	/* Written by the recorder. */
	_Atomic uint32_t read;
	_Atomic uint32_t is_unwanted; /* 0 at first, so that an app's first frames are kept */

	/* From the app, since the recorder could be made to block by reading it from /proc. */
	char process_name[FRAME_PROCESS_NAME_SIZE];
};

/* An app sends this as a sealed memfd, with one byte, and then only keeps the socket open. */
struct frame_ring {
	struct frame_ring_head head;
	_Atomic uint32_t gl_origins; /* see channel_declare_gl_origin; a bit for each */
	uint64_t command_id;
	_Alignas(8) _Atomic int64_t unfinished_since_ns[FRAME_STREAMS];
	struct frame_record records[FRAME_RING_RECORDS];
};

/* The same in every version too. It is followed by `count` records. */
struct frame_batch {
	uint32_t magic;
	uint32_t count;
	uint32_t dropped;
	int32_t pid;
	char process_name[112];
};

_Static_assert(sizeof(struct frame_record) == 160, "same layout on every ABI");
_Static_assert(sizeof(struct frame_ring) == 800 + 160 * FRAME_RING_RECORDS, "likewise");
_Static_assert(sizeof(struct frame_batch) == 128, "likewise");

#endif
