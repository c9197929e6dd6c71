#include "probes/app/transport/channel.h"

#include <pthread.h>

#include "base/clock.h"
#include "probes/app/transport/transport.h"

#define MAINTENANCE_PERIOD_NS (250 * NS_PER_MS)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static uint32_t valid_ticket = 1;
static int64_t next_maintenance_ns;
static bool stream_is_open[ALL_STREAMS];

static void lock(void)
{
	pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
	pthread_mutex_unlock(&mutex);
}

static void start_afresh_in_child(void)
{
	transport_close();
	valid_ticket++;
	next_maintenance_ns = 0;
	unlock();
}

__attribute__((constructor)) static void watch_for_fork(void)
{
	pthread_atfork(lock, unlock, start_afresh_in_child);
}

__attribute__((destructor)) static void flush_at_exit(void)
{
	/* exit may have been called by a signal handler, on a thread that holds the lock. */
	if (pthread_mutex_trylock(&mutex) != 0)
		return;
	transport_flush();
	unlock();
}

uint32_t channel_ticket(int64_t now_ns)
{
	lock();
	if (now_ns >= next_maintenance_ns) {
		next_maintenance_ns = now_ns + MAINTENANCE_PERIOD_NS;
		transport_maintain();
	}
	uint32_t ticket = transport_is_wanted() ? valid_ticket : 0;
	unlock();
	return ticket;
}

void channel_write(uint32_t ticket, const struct frame_record *record)
{
	lock();
	if (ticket == valid_ticket && transport_is_wanted())
		transport_write(record);
	unlock();
}

void channel_set_unfinished(uint32_t ticket, uint32_t stream, int64_t since_ns)
{
	if (stream >= FRAME_STREAMS)
		return;
	lock();
	if (ticket == valid_ticket && transport_is_wanted())
		transport_set_unfinished(stream, since_ns);
	unlock();
}

uint32_t channel_open_stream(bool is_for_passes)
{
	uint32_t stream = is_for_passes ? FRAME_STREAMS : 0;
	uint32_t end = is_for_passes ? ALL_STREAMS : FRAME_STREAMS;
	lock();
	while (stream < end && stream_is_open[stream])
		stream++;
	if (stream < end)
		stream_is_open[stream] = true;
	unlock();
	return stream < end ? stream : ALL_STREAMS;
}

void channel_close_stream(uint32_t stream)
{
	if (stream >= ALL_STREAMS)
		return;
	lock();
	if (stream < FRAME_STREAMS && transport_is_wanted())
		transport_set_unfinished(stream, 0);
	transport_flush();
	stream_is_open[stream] = false;
	unlock();
}
