#include "probes/app/transport/stream.h"

#include <pthread.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"

static _Thread_local int32_t own_id;

static void forget_id_in_child(void)
{
	own_id = 0;
}

__attribute__((constructor)) static void watch_for_fork(void)
{
	pthread_atfork(NULL, NULL, forget_id_in_child);
}

int32_t calling_thread_id(void)
{
	if (!own_id)
		own_id = gettid();
	return own_id;
}

void stream_open(struct app_stream *stream, const char *renderer, const char *driver)
{
	if (!stream->is_open)
		stream->id = channel_open_stream(renderer, driver);
	stream->is_open = true;
}

static int64_t thread_cpu_ns(struct app_stream *stream, int32_t tid, int64_t interval_ns)
{
	bool follows_on = tid == stream->tid && interval_ns != FRAME_UNKNOWN;
	int64_t cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	int64_t ran_ns = cpu_ns - stream->thread_cpu_ns;
	stream->tid = tid;
	stream->thread_cpu_ns = cpu_ns;
	/* The two clocks are not read at one moment, so a busy thread could exceed 100 %. */
	return follows_on ? MIN(MAX(ran_ns, 0), interval_ns) : FRAME_UNKNOWN;
}

void stream_add(struct app_stream *stream, uint32_t ticket, struct frame_record *record,
		int64_t now_ns)
{
	record->stream = stream->id;
	if (stream->last_end_ns)
		record->interval_ns = MAX(now_ns - stream->last_end_ns, 0);
	stream->last_end_ns = now_ns;
	if (record->kind != FRAME_KIND_FRAME || !ticket) {
		stream->tid = 0;
		return;
	}
	record->number = ++stream->frame_count;
	record->tid = calling_thread_id();
	record->frame.thread_cpu_ns = thread_cpu_ns(stream, record->tid, record->interval_ns);
	/* An app that draws off screen may rest between jobs, and nobody sees that as a hang. */
	if (record->origin != FRAME_ORIGIN_OFF_SCREEN)
		channel_set_unfinished(ticket, stream->id, now_ns);
}

void stream_close(const struct app_stream *stream)
{
	if (stream->is_open)
		channel_close_stream(stream->id);
}
