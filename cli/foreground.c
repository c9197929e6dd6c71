#include "cli/foreground.h"

#include "base/clock.h"
#include "cli/layer.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "cli/unlock.h"
#include "probes/app/transport/protocol.h"
#include "protos/optional.h"

struct foreground {
	struct connection connection;
	struct progress progress;
	struct command_run *command;
	struct destination *trace;
	int signal_fd;
	int64_t duration_ns;
	int64_t end_ns;     /* of the duration, or INT64_MAX */
	int64_t stopped_ns; /* when we asked for the end, or 0 */
	bool has_sent_failure;
	bool is_empty;
	bool has_no_frames;
};

/* A failure is sent at once, since the duration may end while the command's leftovers still run. */
static void tell_daemon(struct foreground *self, bool is_interrupted)
{
	struct command_run *command = self->command;
	bool stops = is_interrupted || command->has_ended;
	bool has_failed = command_exit_status(command) != 0;
	if (self->stopped_ns || (!stops && has_failed == self->has_sent_failure))
		return;
	Gputap__Request request = stops ? REQUEST(STOP, stop, 0) : REQUEST(PING, ping, true);
	if (has_failed || !is_interrupted)
		request.command_end = &command->end;
	connection_send(&self->connection, &request);
	self->has_sent_failure = has_failed;
	self->stopped_ns = stops ? clock_now_ns() : 0;
}

static bool take_reply(struct foreground *self, const Gputap__Reply *reply, struct problem *problem)
{
	progress_clear(&self->progress);
	if (reply->has_data &&
	    !destination_write(self->trace, reply->data.data, reply->data.len, problem))
		return false;
	if (!reply->is_last)
		progress_show(&self->progress, (uint64_t)self->trace->bytes);
	if (!reply->n_recordings)
		return true;

	const Gputap__Recording *ended = reply->recordings[0];
	if (self->duration_ns && ended->elapsed_ns >= self->duration_ns)
		self->end_ns = 0;
	self->has_no_frames = !ended->frames && !ended->submissions;
	/* A command that failed before it drew still leaves a trace, or `compare` would miss it. */
	self->is_empty =
		ended->error && !ended->counter_count && !ended->frames && !self->has_sent_failure;
	return !ended->error || problem_set(problem, false, "%s", ended->error);
}

static bool follow(struct foreground *self, struct problem *problem)
{
	struct connection *connection = &self->connection;
	do {
		bool is_interrupted = command_update(self->command, self->signal_fd);
		if (is_interrupted && self->stopped_ns &&
		    clock_now_ns() - self->stopped_ns > NS_PER_S)
			return problem_set(problem, false,
					   "interrupted before the trace was whole");
		tell_daemon(self, is_interrupted);
		if (!connection_poll(connection, self->signal_fd, problem) ||
		    (connection->reply && !take_reply(self, connection->reply, problem)))
			return false;
	} while (!connection->reply || !connection->reply->is_last);
	return true;
}

static bool run(struct foreground *self, const struct call *call, struct problem *problem)
{
	const Gputap__Started *started = self->connection.reply->started;
	if (!started)
		return problem_set(problem, false, "gputapd started no recording");
	if (!destination_open(self->trace, problem))
		return false;
	output_obstacles(started->inventory);
	progress_init(&self->progress, call, self->duration_ns);
	self->end_ns = self->duration_ns ? clock_now_ns() + self->duration_ns : INT64_MAX;
	self->signal_fd = signals_catch();
	bool has_layers = call->operand_count && started->frames_socket;
	struct environment *environment = &self->command->environment;
	if (has_layers)
		layer_prepare_environment(environment, started->frames_socket,
					  call_option(call, "passes"));
	if (call->operand_count && self->connection.socket_name)
		environment_set(environment, MARK_SOCKET_VARIABLE, self->connection.socket_name);
	bool is_whole = command_start(self->command, problem) && follow(self, problem);
	progress_clear(&self->progress);
	connection_close(&self->connection);
	if (has_layers && self->has_no_frames)
		layer_explain_no_frames(call->operands[0]);

	if (is_whole)
		is_whole = destination_close(self->trace, DESTINATION_WHOLE, problem);
	else
		destination_close(self->trace,
				  self->is_empty ? DESTINATION_UNWANTED : DESTINATION_PARTIAL,
				  &(struct problem){ 0 });

	command_wait(self->command, self->signal_fd, self->end_ns, is_whole ? "" : problem->text);
	signals_release(&self->signal_fd);
	return is_whole;
}

bool foreground_record(const struct call *call, Gputap__Settings *settings,
		       struct destination *trace, struct command_run *command,
		       struct problem *problem)
{
	if (call_option(call, "app"))
		return problem_set(problem, true,
				   "--app needs --adb; here, put the app's command after --");
	if (call_option(call, "passes") && !call->operand_count)
		return problem_set(problem, true,
				   "--passes needs a command after --; for an app that you start "
				   "yourself, set " PASSES_VARIABLE "=1 in its environment");
	SET_OPTIONAL(settings, expects_frames, call->operand_count > 0);
	struct foreground self = { .connection = CONNECTION_INIT,
				   .command = command,
				   .trace = trace,
				   .duration_ns = settings->duration_ns };

	restore_switches(call);
	int undo_fd = -1;
	bool is_whole =
		(!call_option(call, "unlock") ||
		 unlock_switches(call, settings, &undo_fd, problem)) &&
		target_ask(&self.connection, call, &REQUEST(RECORD, record, settings), problem) &&
		run(&self, call, problem);
	connection_close(&self.connection);
	close_fd(&undo_fd);
	restore_switches(call);
	return is_whole;
}
