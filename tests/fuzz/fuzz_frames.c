/* Reads the input as an Android app's file of frames, and again as an app's shared memory. */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "daemon/frames/file.h"
#include "daemon/frames/shared_ring.h"

#define BUDGET 100

static void require(bool condition)
{
	if (!condition)
		abort();
}

/* What the encoder relies on. */
static void check_frame(void *data, const struct frame *frame)
{
	(*(unsigned *)data)++;
	require(frame->pid > 0 && frame->stream < 4 * ALL_STREAMS);
	require(strlen(frame->process_name) < sizeof((struct sender){ 0 }.name));
	require(!frame->pass_name || strlen(frame->pass_name) < FRAME_NAME_SIZE);
	require((frame->kind == FRAME_KIND_FRAME) == !frame->pass_name);
	require(frame->kind < FRAME_KIND_COUNT && frame->api < FRAME_API_COUNT);
	require(!frame->renderer || strlen(frame->renderer) < FRAME_TEXT_SIZE);
	require(frame->thread_cpu_ns >= FRAME_UNKNOWN && frame->compile_ns >= FRAME_UNKNOWN);
	require(frame->cpu_begin_ns > 0 && frame->cpu_ns >= FRAME_UNKNOWN);
	require(frame->cpu_begin_ns <= INT64_MAX - MAX(frame->cpu_ns, 0));
	require(frame->interval_ns >= FRAME_UNKNOWN && frame->gpu_ns >= FRAME_UNKNOWN);
	require((frame->gpu_ns == FRAME_UNKNOWN) == (frame->no_gpu_reason != NULL));
	if (frame->gpu_begin_ns != FRAME_UNKNOWN)
		require(frame->gpu_begin_ns > 0 && frame->gpu_ns >= 0 &&
			frame->gpu_begin_ns <= INT64_MAX - frame->gpu_ns);
}

static void check_dropped(void *data, uint64_t count)
{
	(void)data;
	require(count > 0);
}

static void check_unfinished(void *data, int32_t pid, uint32_t uid, int64_t since_ns)
{
	(void)data, (void)uid;
	require(pid == 1 && since_ns > 0);
}

static void check_refused(void *data, int32_t pid, const char *name, const char *reason)
{
	(void)data;
	require(pid > 0 && strlen(name) < FRAME_PROCESS_NAME_SIZE && reason[0]);
}

static const struct frames_listener listener = {
	.frame = check_frame,
	.dropped = check_dropped,
	.unfinished = check_unfinished,
	.refused = check_refused,
};

static void read_as_file(const uint8_t *bytes, size_t size)
{
	FILE *file = fmemopen((void *)bytes, size, "r");
	if (!file)
		return;
	frames_file_read(file, &listener, &(unsigned){ 0 });
	fclose(file);
}

static void read_as_ring(const uint8_t *bytes, size_t size)
{
	static struct frame_ring memory;
	size = MIN(size, sizeof(memory));
	memcpy(&memory, bytes, size);

	struct sender sender;
	sender_init(&sender, 1, memory.head.process_name, sizeof(memory.head.process_name));
	/* The input also says where the reader was, to reach the wrap of the positions. */
	struct shared_ring ring = { .memory = &memory, .read = memory.head.read };
	unsigned delivered = 0;
	const struct ring_drain drain = { .listener = &listener,
					  .data = &delivered,
					  .budget = &(struct frame_budget){
						  .records = { BUDGET, BUDGET, BUDGET, BUDGET } } };
	shared_ring_drain(&ring, &sender, &drain);
	shared_ring_report_state(&ring, &sender, &drain);
	require(delivered <= FRAME_KIND_COUNT * BUDGET);
	sender_finish(&sender);

	memset(&memory, 0, MAX(size, offsetof(struct frame_ring, records)));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	read_as_file(bytes, size);
	read_as_ring(bytes, size);
	return 0;
}
