#include "daemon/control/live_stream.h"

#include <stdlib.h>

#include "base/clock.h"
#include "daemon/live/table.h"

#define MIN_LIVE_PERIOD_NS (100 * NS_PER_MS)

/* A reading follows each tick by this much, so that slow sources have been read too. */
#define MAX_READING_DELAY_NS (150 * NS_PER_MS)

struct live_stream {
	struct control_client *client; /* NULL once it has left */
	struct engine *engine;
	struct recording *recording;
	struct loop_watch *timer;
};

static void schedule(struct live_stream *stream)
{
	int64_t period_ns = stream->recording->settings->period_ns, now_ns = clock_now_ns();
	int64_t next_ns = stream->recording->start_ns + MIN(period_ns / 2, MAX_READING_DELAY_NS);
	if (next_ns <= now_ns)
		next_ns += ((now_ns - next_ns) / period_ns + 1) * period_ns;
	timer_set(stream->timer, next_ns);
}

/* A client that has not taken the last reading misses this one, and costs no memory. */
static void on_due(void *data, uint32_t events)
{
	(void)events;
	struct live_stream *stream = data;
	schedule(stream);
	if (client_backlog(stream->client) > 0)
		return;
	engine_drain(stream->engine);
	struct pool pool = { 0 };
	Gputap__Reply reply = GPUTAP__REPLY__INIT;
	reply.reading = live_table_read(stream->recording->consumer, &pool);
	client_send(stream->client, &reply);
	pool_finish(&pool);
}

static void on_finished(void *data, const struct recording *recording)
{
	(void)recording;
	struct live_stream *stream = data;
	if (stream->client) {
		client_fail(stream->client, false, "gputapd has stopped");
		stream->client->live = NULL;
	}
	watch_destroy(stream->timer);
	free(stream);
}

/* A view is still of use with no GPU, or with the counters that recordings have left. */
static struct recording *prepare(struct engine *engine, Gputap__Settings settings,
				 struct problem *problem)
{
	if (settings.period_ns < MIN_LIVE_PERIOD_NS || settings.period_ns > MAX_PERIOD_NS) {
		problem_set(problem, true, "the period must be from 100ms to 1h");
		return NULL;
	}
	settings.duration_ns = 0;
	settings.watch = NULL;
	settings.command = NULL;
	struct recording *recording = engine_prepare(engine, &settings, problem);
	if (recording || problem->is_mistake)
		return recording;
	SET_OPTIONAL(&settings, expects_frames, true);
	SET_OPTIONAL(&settings, spares_hardware, true);
	return engine_prepare(engine, &settings, problem);
}

struct recording *live_stream_start(struct control_client *client)
{
	struct engine *engine = client->service->engine;
	struct problem problem;
	struct recording *recording = prepare(engine, *client->request->live, &problem);
	if (!recording) {
		client_fail(client, problem.is_mistake, "%s", problem.text);
		return NULL;
	}
	struct live_stream *stream = client->live = xcalloc(1, sizeof(*stream));
	*stream = (struct live_stream){ client, engine, recording,
					loop_timer(engine->loop, on_due, stream) };
	if (!recording->settings->counters)
		live_table_choose_errors(&recording->selection);
	recording->finished = on_finished;
	recording->finished_data = stream;
	engine_start(engine, recording, RECORDING_LIVE, live_table_create());
	schedule(stream);
	return recording;
}

void live_stream_abandon(struct live_stream *stream)
{
	if (!stream)
		return;
	stream->client = NULL;
	timer_set(stream->timer, 0);
	engine_stop(stream->engine, stream->recording);
}
