#include "probes/app/transport/channel.h"

#include <pthread.h>
#include <stdio.h>

#include "base/clock.h"
#include "probes/app/transport/transport.h"

#define MAINTENANCE_PERIOD_NS (250 * NS_PER_MS)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static uint32_t valid_ticket = 1;
static _Atomic int64_t next_maintenance_ns;
static atomic_bool has_recorder;
static atomic_uint gl_origins;
static bool is_exiting;
static bool stream_is_open[ALL_STREAMS];

static struct description {
	char renderer[FRAME_TEXT_SIZE];
	char driver[FRAME_TEXT_SIZE];
	uint32_t sent_to; /* what transport_reserve gave when it was last sent */
} descriptions[FRAME_STREAMS];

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

/* Other exit handlers may run later and still have frames to write, so those go out at once. */
static void flush_at_exit(void)
{
	/* exit may have been called by a signal handler, on a thread that holds the lock. */
	if (pthread_mutex_trylock(&mutex) != 0)
		return;
	is_exiting = true;
	transport_flush();
	unlock();
}

__attribute__((constructor)) static void set_up(void)
{
	pthread_atfork(lock, unlock, start_afresh_in_child);
	/* Not a destructor: at exit, bionic does not run those of a library that was dlopened. */
	atexit(flush_at_exit);
}

void channel_declare_gl_origin(enum frame_origin origin)
{
	gl_origins |= 1U << origin;
	next_maintenance_ns = 0;
}

uint32_t channel_ticket(int64_t now_ns)
{
	if (!atomic_load_explicit(&has_recorder, memory_order_relaxed) &&
	    now_ns < atomic_load_explicit(&next_maintenance_ns, memory_order_relaxed))
		return 0;
	lock();
	if (now_ns >= next_maintenance_ns) {
		next_maintenance_ns = now_ns + MAINTENANCE_PERIOD_NS;
		has_recorder = transport_maintain(gl_origins);
	}
	uint32_t ticket = transport_is_wanted() ? valid_ticket : 0;
	unlock();
	return ticket;
}

bool channel_wants_passes(void)
{
	lock();
	bool wants_passes = transport_wants_passes();
	unlock();
	return wants_passes;
}

static void write_text(const struct frame_record *about, uint8_t kind, const char *text)
{
	struct frame_record record = {
		.kind = kind, .api = about->api, .origin = about->origin, .stream = about->stream
	};
	memcpy(record.text, text, sizeof(record.text));
	transport_write(&record);
}

static void write_described(const struct frame_record *record)
{
	uint32_t reader = transport_reserve(record->kind, 3);
	if (!reader)
		return;
	if (record->stream < FRAME_STREAMS && descriptions[record->stream].sent_to != reader) {
		struct description *description = &descriptions[record->stream];
		write_text(record, FRAME_RECORD_RENDERER, description->renderer);
		write_text(record, FRAME_RECORD_DRIVER, description->driver);
		description->sent_to = reader;
	}
	transport_write(record);
}

void channel_write(uint32_t ticket, const struct frame_record *record)
{
	lock();
	if (ticket == valid_ticket && transport_is_wanted())
		write_described(record);
	if (is_exiting)
		transport_flush();
	unlock();
}

void channel_set_unfinished(uint32_t ticket, uint16_t stream, int64_t since_ns)
{
	if (stream >= FRAME_STREAMS)
		return;
	lock();
	if (ticket == valid_ticket && transport_is_wanted())
		transport_set_unfinished(stream, since_ns);
	unlock();
}

uint16_t channel_open_stream(const char *renderer, const char *driver)
{
	uint16_t stream = renderer ? 0 : FRAME_STREAMS,
		 end = renderer ? FRAME_STREAMS : ALL_STREAMS;
	lock();
	while (stream < end && stream_is_open[stream])
		stream++;
	if (stream < end)
		stream_is_open[stream] = true;
	if (stream < end && renderer) {
		struct description *description =
			memset(&descriptions[stream], 0, sizeof(*description));
		snprintf(description->renderer, FRAME_TEXT_SIZE, "%s", renderer);
		snprintf(description->driver, FRAME_TEXT_SIZE, "%s", driver);
	}
	unlock();
	return stream < end ? stream : ALL_STREAMS;
}

void channel_close_stream(uint16_t stream)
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
