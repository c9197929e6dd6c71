#include "daemon/recording/processes.h"

#include "base/clock.h"
#include "base/text.h"
#include "probes/linux/process.h"
#include "protos/vocabulary.h"

/* Refusals are facts, which a flight recorder keeps for as long as it runs. */
#define MAX_REFUSED_APPS 256

void processes_finish(struct recording_processes *processes)
{
	array_finish(&processes->apps);
	array_finish(&processes->refused_pids);
	array_finish(&processes->command_pids);
}

/* Returns false if the pid was there already. */
static bool add_pid(struct array *pids, int32_t pid)
{
	array_for_each(const int32_t, known, pids) {
		if (*known == pid)
			return false;
	}
	array_append(pids, &pid, sizeof(pid));
	return true;
}

static void add_command_event(struct recording_processes *processes, int64_t time_ns,
			      struct event_note note)
{
	struct recording_event event = { CATEGORY_COMMAND, processes->program, { note } };
	processes->consumer->ops->take_event(processes->consumer, time_ns, &event);
}

static void add_command_process(struct recording_processes *processes, int32_t pid)
{
	if (add_pid(&processes->command_pids, pid))
		add_command_event(processes, clock_now_ns(),
				  (struct event_note)NUMBER_NOTE("pid", pid));
}

void processes_begin_command(struct recording_processes *processes, const char *program,
			     uint64_t id, int32_t client_pid)
{
	processes->command_id = id;
	processes->client_pid = client_pid;
	format_into(processes->program, sizeof(processes->program), "%s", program);
	text_make_utf8(processes->program);
	add_command_event(processes, clock_now_ns(), (struct event_note){ 0 });
}

void processes_end_command(struct recording_processes *processes, int64_t time_ns,
			   struct event_note outcome)
{
	if (processes->command_id && outcome.name)
		add_command_event(processes, time_ns, outcome);
}

void processes_note_row(struct recording_processes *processes, int32_t pid)
{
	if (processes->client_pid && process_descends_from(pid, processes->client_pid))
		add_command_process(processes, pid);
}

struct recording_app *processes_find_app(const struct recording_processes *processes, int32_t pid)
{
	array_for_each(struct recording_app, app, &processes->apps) {
		if (app->pid == pid)
			return app;
	}
	return NULL;
}

void processes_note_frame(struct recording_processes *processes, const struct frame *frame)
{
	struct recording_app *app = processes_find_app(processes, frame->pid);
	if (!app) {
		app = array_add(&processes->apps, sizeof(*app));
		app->pid = frame->pid;
		format_into(app->name, sizeof(app->name), "%s",
			    frame->process_name ? frame->process_name : "");
		text_make_utf8(app->name);
	}
	if (!app->is_commands && frame->command_id && frame->command_id == processes->command_id) {
		app->is_commands = true;
		add_command_process(processes, frame->pid);
	}
}

void processes_forget_app(struct recording_processes *processes, int32_t pid)
{
	struct recording_app *app = processes_find_app(processes, pid);
	if (app)
		array_remove(&processes->apps, app, sizeof(*app));
}

void processes_note_refusal(struct recording_processes *processes, int32_t pid, const char *name,
			    const char *reason)
{
	if (array_count(&processes->refused_pids, int32_t) == MAX_REFUSED_APPS ||
	    !add_pid(&processes->refused_pids, pid))
		return;
	char program[PROCESS_NAME_MAX + 1];
	format_into(program, sizeof(program), "%s", name);
	text_make_utf8(program);
	format_into(processes->refusal, sizeof(processes->refusal), "%s", reason);
	struct recording_event fact = {
		CATEGORY_APP_REFUSED,
		reason,
		{ NUMBER_NOTE("pid", pid), TEXT_NOTE("program", program[0] ? program : NULL) },
	};
	consumer_add_fact(processes->consumer, clock_now_ns(), &fact);
}
