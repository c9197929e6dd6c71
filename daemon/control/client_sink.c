#include "daemon/control/client_sink.h"

#include <stdlib.h>

#include "daemon/control/describe.h"

struct client_sink {
	struct sink sink;
	struct control_client *client;
	struct recording *recording;
};

static void write_packets(struct sink *sink, const struct encoder *encoder, const void *data,
			  size_t size)
{
	(void)encoder;
	struct client_sink *self = (struct client_sink *)sink;
	if (self->client)
		client_send_data(self->client, data, size);
}

static size_t backlog(struct sink *sink)
{
	const struct client_sink *self = (struct client_sink *)sink;
	return self->client ? client_backlog(self->client) : 0;
}

static void destroy(struct sink *sink)
{
	free(sink);
}

static void on_finished(void *data, const struct recording *recording)
{
	struct client_sink *self = data;
	if (!self->client)
		return;
	Gputap__Recording description = describe_recording(recording, true), *list = &description;
	Gputap__Reply reply = GPUTAP__REPLY__INIT;
	reply.recordings = &list;
	reply.n_recordings = 1;
	client_finish(self->client, &reply);
	self->client->sink = NULL;
}

struct sink *client_sink_create(struct control_client *client, struct recording *recording)
{
	static const struct sink_ops ops = {
		.write = write_packets,
		.backlog = backlog,
		.destroy = destroy,
	};
	struct client_sink *self = xcalloc(1, sizeof(*self));
	*self = (struct client_sink){ .sink.ops = &ops, .client = client, .recording = recording };
	client->sink = self;
	recording->finished = on_finished;
	recording->finished_data = self;
	return &self->sink;
}

void client_sink_end_command(struct client_sink *self, const Gputap__CommandEnd *end)
{
	recording_end_command(self->recording, end);
}

void client_sink_stop(struct client_sink *self)
{
	engine_stop(self->client->service->engine, self->recording);
}

void client_sink_abandon(struct client_sink *self)
{
	client_sink_stop(self);
	self->client = NULL;
}
