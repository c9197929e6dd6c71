#include "cli/foreground.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/connection.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/signals.h"

struct foreground {
	struct connection connection;
	struct command command;
	struct progress progress;
	struct destination *trace;
	int signal_fd;
	int64_t duration_ns;
	int64_t first_signal_ns;
	bool is_stopping;
	bool is_empty;
	int status;
};

static void stop(struct foreground *self)
{
	if (!self->is_stopping && self->connection.fd >= 0)
		connection_send(&self->connection, &REQUEST(STOP, stop, 0));
	self->is_stopping = true;
}

static void take_reply(struct foreground *self)
{
	progress_clear(&self->progress);
	self->status = connection_receive(&self->connection);
	const Gputap__Reply *reply = self->connection.reply;
	if (!self->status && reply->has_data &&
	    !destination_write(self->trace, reply->data.data, reply->data.len))
		self->status = EXIT_FAILURE;

	const Gputap__Recording *ended = reply && reply->n_recordings ? reply->recordings[0] : NULL;
	if (ended && ended->error) {
		log_error("%s", ended->error);
		self->status = EXIT_FAILURE;
		self->is_empty = !ended->counter_count && !ended->frames;
	}
	if (ended && self->duration_ns && ended->elapsed_ns >= self->duration_ns)
		command_signal(&self->command, SIGTERM);
	if (self->status || reply->is_last)
		connection_close(&self->connection);
	else
		progress_show(&self->progress, (uint64_t)self->trace->bytes);
}

static void take_signal(struct foreground *self)
{
	enum signal_meaning meaning = signals_take(self->signal_fd, &self->command);
	if (meaning == SIGNAL_MEANS_INTERRUPT) {
		/* Asking again, a second later, is for a daemon that does not answer. */
		if (self->first_signal_ns && clock_now_ns() - self->first_signal_ns > NS_PER_S &&
		    self->connection.fd >= 0)
			shutdown(self->connection.fd, SHUT_RDWR);
		if (!self->first_signal_ns)
			self->first_signal_ns = clock_now_ns();
	}
	if (meaning != SIGNAL_MEANS_NOTHING)
		stop(self);
}

static void follow(struct foreground *self)
{
	while (self->connection.fd >= 0 || self->command.pid) {
		struct pollfd waits[] = {
			{ .fd = self->signal_fd, .events = POLLIN },
			{ .fd = self->connection.fd, .events = POLLIN },
		};
		bool has_input = connection_has_input(&self->connection);
		poll(waits, ARRAY_LEN(waits), has_input ? 0 : -1);
		if (waits[0].revents)
			take_signal(self);
		else if (has_input || waits[1].revents)
			take_reply(self);
	}
}

static void run(struct foreground *self, const struct call *call, const Gputap__Started *started)
{
	output_obstacles(started->inventory);
	progress_init(&self->progress, call, self->duration_ns);
	self->signal_fd = signals_catch();
	if (!call->operand_count ||
	    command_start(&self->command, call->operands, started->frames_socket))
		follow(self);
	else
		self->status = self->command.status;
	signals_release(&self->signal_fd);
}

int record_in_foreground(const struct call *call, Gputap__Settings *settings,
			 struct destination *trace, int *command_status)
{
	struct foreground self = { .trace = trace, .duration_ns = settings->duration_ns };
	self.status = connection_ask(&self.connection, call, &REQUEST(RECORD, record, settings));
	const Gputap__Started *started = self.status ? NULL : self.connection.reply->started;
	if (started && destination_open(trace))
		run(&self, call, started);
	else if (!self.status)
		self.status = EXIT_FAILURE;
	connection_close(&self.connection);

	if (!destination_close(trace, !self.is_empty) && !self.status)
		self.status = EXIT_FAILURE;
	*command_status = self.command.status;
	return self.status;
}
