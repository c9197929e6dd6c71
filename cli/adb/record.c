/* A background recording on the device, which we follow for as long as it is plugged in. */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/adb/adb.h"
#include "cli/adb/app.h"
#include "cli/adb/changes.h"
#include "cli/adb/daemon.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "cli/transfer.h"
#include "protos/optional.h"

#define CHECK_PERIOD_NS NS_PER_S

struct remote {
	const struct call *call;
	struct adb_device *device;
	struct destination *trace;
	const char *package; /* or NULL */
	struct command command;
	struct progress progress;
	int signal_fd;

	uint32_t id;
	const char *trace_name;
	int64_t end_ns; /* on our clock, and no sooner than on the device's */
	bool has_changes;
	bool is_stopping;
	bool is_away;
	bool has_ended;
	bool has_failed;
	bool is_empty;
};

static int start(struct remote *self, Gputap__Settings *settings)
{
	struct connection connection;
	int status = connection_ask(&connection, self->call, &REQUEST(START, start, settings));
	const Gputap__Started *started = status ? NULL : connection.reply->started;
	if (started && started->recording->path) {
		output_obstacles(started->inventory);
		self->id = started->recording->id;
		self->trace_name =
			adb_format(self->device, "%s", trace_name_of(started->recording->path));
		self->end_ns =
			settings->duration_ns ? clock_now_ns() + settings->duration_ns : INT64_MAX;
		progress_init(&self->progress, self->call, settings->duration_ns);
	} else if (!status) {
		log_error("gputapd named no trace");
		status = EXIT_FAILURE;
	}
	connection_close(&connection);
	return status;
}

/* A daemon that starts again reuses ids, and a removed trace's name may be given out again. */
static const Gputap__Recording *find_ours(const struct remote *self, const Gputap__Reply *reply)
{
	for (size_t i = 0; i < reply->n_recordings; i++) {
		const Gputap__Recording *recording = reply->recordings[i];
		if (recording->id == self->id && recording->path &&
		    strcmp(trace_name_of(recording->path), self->trace_name) == 0)
			return recording;
	}
	return NULL;
}

static void take_news(struct remote *self, const Gputap__Recording *ours)
{
	self->has_ended = !ours || ours->is_finished;
	if (!ours) {
		/* After the end it may just have been idle, while the device was away. */
		self->has_failed |= clock_now_ns() < self->end_ns;
		log_info("gputapd has exited in the meantime; fetching what it wrote");
	} else if (!ours->is_finished) {
		progress_show(&self->progress, ours->bytes);
	} else if (ours->error && (ours->counter_count || !self->package)) {
		/* With no counter, the daemon takes an app's trace for an empty one. */
		log_error("%s", ours->error);
		self->has_failed = true;
		self->is_empty = !ours->counter_count;
	}
}

static void check(struct remote *self)
{
	struct adb_device *device = self->device;
	struct connection connection;
	bool is_here = adb_daemon_status(device, &connection);
	const Gputap__Recording *ours = is_here ? find_ours(self, connection.reply) : NULL;
	if (ours && !ours->is_finished && (self->is_stopping || clock_now_ns() >= self->end_ns)) {
		connection_close(&connection);
		is_here = adb_exchange(device, device->socket, &connection,
				       &REQUEST(STOP, stop, self->id));
		ours = is_here ? find_ours(self, connection.reply) : NULL;
	}

	progress_clear(&self->progress);
	if (!is_here && !self->is_away)
		log_info("%s is gone, and records on. Plug it in again, or press Ctrl-C and use "
			 "`gputap --adb pull` later",
			 device->serial);
	else if (is_here && self->is_away)
		log_info("%s is back", device->serial);
	self->is_away = !is_here;
	if (is_here)
		take_news(self, ours);
	connection_close(&connection);
}

static enum signal_meaning wait_for_signal(struct remote *self, int64_t timeout_ns)
{
	struct pollfd signals = { .fd = self->signal_fd, .events = POLLIN };
	int64_t deadline_ns = clock_now_ns() + timeout_ns;
	enum signal_meaning meaning = SIGNAL_MEANS_NOTHING;
	while (!meaning &&
	       poll(&signals, 1, (int)(MAX(deadline_ns - clock_now_ns(), 0) / NS_PER_MS) + 1) > 0)
		meaning = signals_take(self->signal_fd, &self->command);
	return meaning;
}

/* Until the recording has ended, or we are told to stop while the device is away. */
static void follow(struct remote *self)
{
	while (!self->has_ended) {
		int64_t left_ns = self->is_stopping ? 0 : self->end_ns - clock_now_ns();
		enum signal_meaning meaning = wait_for_signal(
			self, self->is_away ? CHECK_PERIOD_NS : MIN(left_ns, CHECK_PERIOD_NS));
		bool was_away = self->is_away;
		self->is_stopping |= meaning != SIGNAL_MEANS_NOTHING;
		check(self);
		if (meaning == SIGNAL_MEANS_INTERRUPT && was_away && self->is_away)
			break;
	}
	progress_clear(&self->progress);
	if (clock_now_ns() + CHECK_PERIOD_NS >= self->end_ns)
		command_signal(&self->command, SIGTERM);
	while (self->command.pid)
		wait_for_signal(self, CHECK_PERIOD_NS);
}

static int prepare_device(struct remote *self, const Gputap__Settings *settings)
{
	bool unlocks = call_option(self->call, "unlock");
	if (!unlocks && !self->package)
		return adb_tidy(self->call);
	int status = changes_begin(self->device);
	self->has_changes = !status;
	if (!status && self->package)
		status = app_prepare(self->device, self->package);
	if (!status && unlocks)
		status = changes_unlock(self->device, self->call, settings);
	return status;
}

static int start_work(struct remote *self)
{
	if (self->has_changes && !changes_belong_to(self->device, self->trace_name))
		return adb_complain(self->device, "cannot write in %s", self->device->folder);
	int status = self->package ? app_start(self->device, self->package, self->trace_name) : 0;
	if (!status && self->call->operand_count &&
	    !command_start(&self->command, self->call->operands, NULL))
		status = EXIT_FAILURE;
	return status;
}

static int fetch(const struct remote *self)
{
	int status = transfer_trace(self->call, self->trace_name, self->trace);
	if (!status && self->package)
		status = adb_add_frames(self->call, self->trace_name, self->trace->path);
	return status;
}

/* Returns whether our file is worth keeping. */
static bool conclude(struct remote *self, bool is_wanted)
{
	if (!self->has_ended || (is_wanted && fetch(self) != 0)) {
		log_error("%s stays on the device; `gputap --adb %s` fetches it", self->trace_name,
			  self->has_ended || self->end_ns != INT64_MAX
				  ? "pull"
				  : "stop` ends it, and `gputap --adb pull");
		self->has_failed = true;
		return false;
	}
	transfer_remove_trace(self->call, self->trace_name);
	return is_wanted;
}

static int record(struct remote *self, Gputap__Settings *settings)
{
	self->signal_fd = signals_catch();
	int status = prepare_device(self, settings);
	if (!status)
		status = start(self, settings);
	bool has_started = !status;
	if (has_started) {
		status = destination_open(self->trace) ? start_work(self) : EXIT_FAILURE;
		self->is_stopping = status != 0;
		follow(self);
	}
	if (self->has_changes && !self->is_away && changes_undo(self->device) != 0)
		self->has_failed = true;
	signals_release(&self->signal_fd);

	bool is_kept = has_started && conclude(self, !status && !self->is_empty);
	if (!destination_close(self->trace, is_kept) || self->has_failed)
		return status ? status : EXIT_FAILURE;
	return status;
}

static bool is_file(const struct destination *trace)
{
	struct stat file;
	return !trace->is_stdout &&
	       (!trace->path || stat(trace->path, &file) < 0 || S_ISREG(file.st_mode));
}

int adb_record(const struct call *call, Gputap__Settings *settings, struct destination *trace,
	       int *command_status)
{
	struct remote self = { .call = call, .trace = trace, .package = call_option(call, "app") };
	if (self.package && !is_package_name(self.package))
		return call_mistake(call, "\"%s\" is not a package name such as com.example.game",
				    self.package);
	if (self.package && !is_file(trace))
		return call_mistake(call, "--app adds its frames afterwards, so -o must be a file");
	SET_OPTIONAL(settings, expects_frames, self.package != NULL);

	self.device = adb_daemon(call);
	int status = self.device ? record(&self, settings) : EXIT_FAILURE;
	*command_status = self.command.status;
	return status;
}
