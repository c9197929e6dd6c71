/* A background recording on the device, which we follow for as long as it is plugged in. */
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/role.h"
#include "cli/adb/app.h"
#include "cli/adb/changes.h"
#include "cli/adb/daemon.h"
#include "cli/adb/parts.h"
#include "cli/adb/tracer.h"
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
	struct command_run *command;
	struct adb_app app; /* its package may be NULL */
	struct progress progress;
	int signal_fd;

	uint32_t id;
	const char *trace_path, *trace_name;
	int64_t end_ns;         /* on our clock, and no sooner than on the device's */
	struct problem failure; /* the latest, or empty */
	struct problem no_data; /* the daemon's words for having none */
	bool has_tracer;
	bool has_changes;
	bool is_stopping;
	bool is_away;
	bool is_hung;
	bool has_ended;
	bool saw_no_frames;
	bool is_forgotten; /* the daemon that now answers never knew it */
	bool is_lost;      /* the device no longer has its file */
	bool is_partial;   /* it ended before it should have */
	bool has_no_data;  /* from the daemon; a layer or the tracer may still have frames */
};

/* After a failure there is still a trace to fetch and settings to put back, which may fail too. */
static void note_failure(struct remote *self, const struct problem *problem)
{
	if (self->failure.text[0])
		log_error("%s", self->failure.text);
	self->failure = *problem;
}

static bool daemon_records(const Gputap__Inventory *inventory, const Gputap__Settings *settings,
			   enum role role)
{
	for (size_t i = 0; !settings->counters && i < inventory->n_gpus; i++) {
		for (size_t j = 0; j < inventory->gpus[i]->n_essentials; j++) {
			const Gputap__Essential *essential = inventory->gpus[i]->essentials[j];
			if (role_of_key(essential->key) == role && !essential->reason)
				return true;
		}
	}
	return false;
}

static void start_tracer(struct remote *self, const Gputap__Started *started,
			 const Gputap__Settings *settings)
{
	struct tracer_omissions omissions = {
		.frequency = daemon_records(started->inventory, settings, ROLE_FREQUENCY),
		.total_memory = daemon_records(started->inventory, settings, ROLE_MEMORY),
	};
	struct problem problem;
	self->has_tracer = tracer_start(self->device, started->recording->path,
					settings->duration_ns, omissions, &problem);
	if (!self->has_tracer)
		log_info("%s: going on without Android's tracer: %s", self->device->serial,
			 problem.text);
}

/* Unplugging ends such a mode. Some phones restart adbd for that, which kills all it started. */
static void warn_of_usb_mode(struct adb_device *device)
{
	if (device->socket == device->pushed_socket &&
	    adb_shell(device, &(struct problem){ 0 },
		      "getprop sys.usb.config | grep -E 'mtp|ptp|rndis|ncm|midi|uvc'"))
		log_info("%s: unplugging may end the counters in this USB mode; to prevent that, "
			 "choose \"No data transfer\" on the device and start again",
			 device->serial);
}

static bool start(struct remote *self, Gputap__Settings *settings, struct problem *problem)
{
	struct connection connection;
	bool has_reply =
		target_ask(&connection, self->call, &REQUEST(START, start, settings), problem);
	const Gputap__Started *started = has_reply ? connection.reply->started : NULL;
	if (started && started->recording->path) {
		output_obstacles(started->inventory);
		self->id = started->recording->id;
		self->trace_path = adb_format(self->device, "%s", started->recording->path);
		self->trace_name = path_name(self->trace_path);
		self->end_ns =
			settings->duration_ns ? clock_now_ns() + settings->duration_ns : INT64_MAX;
		progress_init(&self->progress, self->call, settings->duration_ns);
		start_tracer(self, started, settings);
		warn_of_usb_mode(self->device);
	} else if (has_reply) {
		problem_set(problem, false, "gputapd named no trace");
	}
	connection_close(&connection);
	return self->trace_name != NULL;
}

/* A daemon that starts again reuses ids, and a removed trace's name may be given out again. */
static const Gputap__Recording *find_ours(const struct remote *self, const Gputap__Reply *reply)
{
	for (size_t i = 0; i < reply->n_recordings; i++) {
		const Gputap__Recording *recording = reply->recordings[i];
		const char *path = recording->path;
		if (recording->id == self->id &&
		    (path ? strcmp(path_name(path), self->trace_name) == 0
			  : recording->error != NULL))
			return recording;
	}
	return NULL;
}

static void note_daemon_death(struct remote *self)
{
	struct problem problem;
	problem_set(&problem, false,
		    "gputapd has exited before the recording's end, as when unplugging restarts "
		    "adbd, so the counters end early%s",
		    self->has_tracer ? "; Android's tracer went on" : "");
	note_failure(self, &problem);
	self->is_partial = true;
}

/* The daemon has gone, so the recording now lasts for as long as Android's tracer does. */
static void follow_tracer(struct remote *self)
{
	bool is_early = clock_now_ns() < self->end_ns;
	self->has_ended = !is_early || self->is_stopping || !self->has_tracer ||
			  !tracer_is_running(self->device, self->trace_name);
	if (self->is_forgotten)
		return;
	self->is_forgotten = true;
	if (is_early)
		note_daemon_death(self);
	if (!self->has_ended)
		log_info("gputapd has exited, and only Android's tracer records on");
}

static void take_status(struct remote *self, const Gputap__Recording *ours)
{
	if (!ours) {
		follow_tracer(self);
		return;
	}
	self->has_ended = ours->is_finished;
	self->saw_no_frames =
		ours->is_finished && !ours->frames && self->call->verb == &record_verb;
	if (!ours->is_finished) {
		progress_show(&self->progress, ours->bytes);
	} else if (ours->error) {
		self->is_lost = !ours->path;
		self->has_no_data = !self->is_lost && !ours->counter_count && !ours->frames;
		self->is_partial = !self->has_no_data;
		problem_set(&self->no_data, false, "%s", ours->error);
		if (self->is_partial)
			note_failure(self, &self->no_data);
	}
}

static void check(struct remote *self)
{
	struct adb_device *device = self->device;
	struct connection connection;
	struct problem problem;
	adb_daemon_status(device, &connection, &problem);
	const Gputap__Recording *ours = connection.reply ? find_ours(self, connection.reply) : NULL;
	if (ours && !ours->is_finished && (self->is_stopping || clock_now_ns() >= self->end_ns)) {
		connection_close(&connection);
		adb_exchange(device, device->socket, &connection, &REQUEST(STOP, stop, self->id),
			     &problem);
	}

	progress_clear(&self->progress);
	bool was_away = self->is_away;
	/* A device whose network has gone is silent too, but then so is its shell. */
	self->is_hung = device->has_timed_out && adb_shell(device, &(struct problem){ 0 }, "true");
	self->is_away = !connection.reply && !self->is_hung;
	if (self->is_away && !was_away)
		log_info("%s is gone, and records on unless that restarted its adbd. Plug it in "
			 "again, or press Ctrl-C and use `gputap --adb pull` later",
			 device->serial);
	else if (was_away && !self->is_away)
		log_info("%s is back", device->serial);
	if (self->is_hung)
		note_failure(self, &problem);
	else if (connection.reply)
		take_status(self, find_ours(self, connection.reply));
	connection_close(&connection);
}

/* Returns early at the command's end or an interrupt, and says whether it was the second. */
static bool pause_for(struct remote *self, int64_t timeout_ns)
{
	int64_t deadline_ns = clock_now_ns() + timeout_ns;
	bool was_stopping = self->is_stopping, is_interrupted;
	do {
		signals_wait(self->signal_fd, deadline_ns - clock_now_ns());
		is_interrupted = command_update(self->command, self->signal_fd);
		self->is_stopping |= is_interrupted || self->command->has_ended;
	} while (!is_interrupted && self->is_stopping == was_stopping &&
		 clock_now_ns() < deadline_ns);
	return is_interrupted;
}

/* Until the recording ends, its daemon hangs, or we are interrupted while the device is away. */
static void follow(struct remote *self)
{
	while (!self->has_ended && !self->is_hung) {
		int64_t left_ns = self->is_stopping ? 0 : self->end_ns - clock_now_ns();
		bool is_interrupted = pause_for(
			self, self->is_away ? CHECK_PERIOD_NS : MIN(left_ns, CHECK_PERIOD_NS));
		bool was_away = self->is_away;
		check(self);
		if (is_interrupted && was_away && self->is_away)
			break;
	}
	progress_clear(&self->progress);
	command_wait(self->command, self->signal_fd, self->end_ns, self->failure.text);
}

static bool prepare_device(struct remote *self, const Gputap__Settings *settings,
			   struct problem *problem)
{
	bool unlocks = call_option(self->call, "unlock");
	if (!unlocks && !self->app.takes_layers)
		return adb_tidy(self->call, problem);
	self->has_changes = changes_begin(self->device, problem);
	return self->has_changes &&
	       (!self->app.takes_layers || app_prepare(self->device, &self->app, problem)) &&
	       (!unlocks || changes_unlock(self->device, self->call, settings, problem));
}

static bool start_work(struct remote *self, struct problem *problem)
{
	if (self->has_changes && !changes_belong_to(self->device, self->trace_path, problem))
		return adb_explain(self->device, problem, "cannot write in %s",
				   self->device->folder);
	return (!self->app.takes_layers ||
		app_start(self->device, &self->app, self->trace_name, problem)) &&
	       command_start(self->command, problem);
}

static bool add_parts(struct remote *self, struct problem *problem)
{
	struct parts_found found;
	if (!parts_add(self->device, self->trace_name, self->trace, &found, problem))
		return false;
	/* A daemon that is gone after the end may have been idle, or have died unseen. */
	if (self->is_forgotten && !self->is_partial && found.is_cut_short)
		note_daemon_death(self);
	self->has_no_data &= !found.has_layer_frames && !found.has_tracer_frames;
	struct problem no_frames = self->no_data;
	if (self->app.takes_layers && !found.has_layer_frames) {
		problem_set(&no_frames, false, "%s drew no frame through the layers",
			    self->app.package);
		if (!self->has_no_data)
			log_info("%s", no_frames.text);
	}
	if (self->has_no_data)
		note_failure(self, &no_frames);
	else if (self->saw_no_frames && !found.has_layer_frames && !found.has_tracer_frames)
		log_info("no frame of %s reached the screen; it must be in front, with the screen "
			 "on",
			 self->app.package ? self->app.package : "any app");
	return true;
}

/* Even a trace that is not wanted is fetched, since the daemon removes no other. */
static bool fetch(struct remote *self, bool is_wanted, struct problem *problem)
{
	struct transfer transfer = { .call = self->call, .name = self->trace_name };
	if (!transfer_fetch(&transfer, is_wanted ? self->trace : NULL, problem) ||
	    (is_wanted && !add_parts(self, problem)))
		return false;
	if (is_wanted && !self->has_no_data &&
	    !destination_close(self->trace,
			       self->is_partial ? DESTINATION_PARTIAL : DESTINATION_WHOLE, problem))
		return false;
	if (!transfer_remove(&transfer, problem))
		log_info("%s", problem->text);
	return true;
}

static void conclude(struct remote *self, bool is_wanted)
{
	struct problem problem;
	if (self->is_lost)
		tracer_remove(self->device, self->trace_name);
	if (self->is_lost || (self->has_ended && fetch(self, is_wanted, &problem)))
		return;
	if (self->has_ended)
		note_failure(self, &problem);
	problem_set(&problem, false, "%s stays on the device; `gputap --adb %s` fetches it",
		    self->trace_name,
		    self->has_ended || self->end_ns != INT64_MAX
			    ? "pull"
			    : "stop` ends it, and `gputap --adb pull");
	note_failure(self, &problem);
}

static void record(struct remote *self, Gputap__Settings *settings)
{
	struct problem problem;
	self->signal_fd = signals_catch();
	bool has_started =
		prepare_device(self, settings, &problem) && start(self, settings, &problem);
	bool is_working = has_started && destination_open(self->trace, &problem) &&
			  start_work(self, &problem);
	if (!is_working)
		note_failure(self, &problem);
	self->is_stopping = !is_working;
	if (has_started)
		follow(self);
	if (self->has_ended && !tracer_tidy(self->device, &problem))
		log_info("%s", problem.text);
	if (self->has_changes && !self->is_away && !changes_undo(self->device, &problem))
		note_failure(self, &problem);
	signals_release(&self->signal_fd);

	if (has_started)
		conclude(self, is_working);
	destination_close(self->trace, DESTINATION_UNWANTED, &problem);
}

static bool is_file(const struct destination *trace)
{
	struct stat file;
	return !trace->is_stdout &&
	       (!trace->path || stat(trace->path, &file) < 0 || S_ISREG(file.st_mode));
}

/* An app that takes no layers is seen from outside, and is not restarted. */
static bool examine_app(struct remote *self, struct problem *problem)
{
	if (!app_examine(self->device, &self->app, problem))
		return false;
	return !self->app.takes_layers || is_file(self->trace) ||
	       problem_set(problem, true, "--app adds its frames afterwards, so -o must be a file");
}

bool adb_record(const struct call *call, Gputap__Settings *settings, struct destination *trace,
		struct command_run *command, struct problem *problem)
{
	struct remote self = { .call = call,
			       .trace = trace,
			       .command = command,
			       .app = { .package = call_option(call, "app"),
					.wants_passes = call_option(call, "passes"),
					.may_restart = call->operand_count > 0 } };
	if (self.app.wants_passes && !self.app.package)
		return problem_set(problem, true, "with --adb, --passes needs --app");
	if (!(self.device = adb_daemon(call, &REQUEST(START, start, settings), problem)) ||
	    (self.app.package && !examine_app(&self, problem)))
		return false;
	settings->app = (char *)self.app.package;
	SET_OPTIONAL(settings, expects_frames, self.app.takes_layers);
	/* The command runs on this computer, so no process of the device is its own. */
	settings->command = NULL;
	record(&self, settings);
	*problem = self.failure;
	return !problem->text[0];
}
