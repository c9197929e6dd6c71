#include "cli/selftest/load.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/parse.h"
#include "base/text.h"
#include "cli/adb/device.h"
#include "cli/installed.h"
#include "cli/signals.h"
#include "metrics/reader/read.h"
#include "protos/optional.h"

/* Beyond the whole plan's duration, for a slow GPU. A load that takes longer has hung. */
#define PATIENCE_NS (120 * NS_PER_S)
#define MOST_SPANS ((size_t)1 << 22)

static bool push(struct load *load, struct problem *problem)
{
	struct adb_device *phone = load->phone;
	/* It uses the device's own libraries, which are as wide as its shell. */
	const char *machine = strcmp(phone->machine, "armv8l") == 0 ? "armv7l" : phone->machine;
	const char *path = adb_find_product(phone, machine, LOAD_PROGRAM);
	if (!path)
		return problem_set(problem, false,
				   "the device is %s, and this gputap has no " LOAD_PROGRAM
				   " for that; `make device DEVICE_ARCH=%s` builds one",
				   machine, machine);
	load->path = xasprintf("%s/" LOAD_PROGRAM, phone->folder);
	return adb_push(phone, path, LOAD_PROGRAM, problem);
}

bool load_prepare(struct load *load, struct problem *problem)
{
	if (call_option(load->call, "adb"))
		return (load->phone = adb_device(load->call, problem)) && push(load, problem);
	load->path = find_installed(LOAD_PROGRAM);
	return load->path ||
	       problem_set(problem, false,
			   LOAD_PROGRAM " is neither beside gputap nor in ../lib/gputap");
}

void load_finish(struct load *load)
{
	free(load->path);
}

int64_t load_scale_ns(const struct load *load, int ms)
{
	return load->duration_ns * ms / (PLAN_USUAL_NS / NS_PER_MS);
}

static void add_number(struct array *words, int64_t number)
{
	array_add_pointer(words, xasprintf("%lld", (long long)number));
}

static void add_step(const struct load *load, struct array *words, struct plan_row row)
{
	add_number(words, row.scene);
	add_number(words, row.manner);
	add_number(words, load_scale_ns(load, row.ms) / NS_PER_MS);
}

/* Fills an array of char *, which ends with NULL. */
static void make_command(const struct load *load, enum plan_step first, enum plan_step last,
			 bool has_pauses, struct array *words)
{
	struct adb_device *phone = load->phone;
	const char *adb[] = { "adb", "-s", phone ? phone->serial : NULL, "shell", "-n" };
	for (size_t i = 0; phone && i < ARRAY_LEN(adb); i++)
		array_add_pointer(words, xstrdup(adb[i]));
	array_add_pointer(words, xstrdup(phone ? adb_quote(phone, load->path) : load->path));
	array_add_pointer(words, xstrdup(phone ? "," : load->nodes));
	add_number(words, load->cells);
	for (enum plan_step step = first; step <= last; step++) {
		add_step(load, words, plan[step]);
		if (has_pauses)
			add_step(load, words, (struct plan_row){ .ms = PLAN_PAUSE_MS });
	}
	array_add_pointer(words, NULL);
}

static void take_text(char *to, size_t size, const char *text)
{
	format_into(to, size, "%s", text);
	text_make_printable(to);
}

/* Other lines are the driver's. Returns the number of steps, pauses included. */
static size_t read_report(struct load *load, enum plan_step first, bool has_pauses, FILE *report)
{
	size_t count = 0, stride = has_pauses ? 2 : 1;
	for (char line[512]; fgets(line, sizeof(line), report);) {
		char *value = text_trim(line);
		const char *key = strsep(&value, " "), *rest = value;
		if (!value)
			continue;
		if (strcmp(key, "renderer") == 0) {
			take_text(load->renderer, sizeof(load->renderer), value);
		} else if (strcmp(key, "version") == 0) {
			take_text(load->version, sizeof(load->version), value);
		} else if (strcmp(key, "device") == 0) {
			parse_integer(value, &load->device);
		} else if (strcmp(key, "cells") == 0) {
			parse_integer(value, &load->cells);
		} else if (strcmp(key, "step") == 0) {
			size_t step = first + count / stride;
			bool is_kept = count++ % stride == 0 && step < STEP_COUNT;
			for (size_t i = 0; is_kept && rest && i < LOAD_FIGURE_COUNT; i++)
				rest = parse_leading_integer(rest, &load->figures[step][i]);
		}
	}
	return count;
}

static bool run_plainly(struct command_run *command, int64_t limit_ns, struct problem *problem)
{
	int signal_fd = signals_catch();
	bool has_started = command_start(command, problem);
	int64_t end_ns = clock_now_ns() + limit_ns;
	while (command->pid && !command_update(command, signal_fd) && clock_now_ns() < end_ns)
		signals_wait(signal_fd, command->pid ? end_ns - clock_now_ns() : 0);
	command_wait(command, signal_fd, 0, "");
	signals_release(&signal_fd);
	return has_started;
}

/* As `gputap record -- gputap-load` would, into a file that no failure can leave behind. */
static bool run_recorded(const struct load *load, struct command_run *command,
			 Gputap__Settings *settings, int trace_fd, struct problem *problem)
{
	struct call call = *load->call;
	call.operands = command->arguments;
	call.operand_count = 1;
	char path[32];
	format_into(path, sizeof(path), "/proc/self/fd/%d", trace_fd);
	struct destination trace;
	destination_init(&trace, &call, path, problem);
	trace.may_replace = true;
	return call.target->record(&call, settings, &trace, command, problem);
}

static bool explain_early_end(const struct command_run *command, struct problem *problem)
{
	if (!command_exit_status(command))
		return problem_set(problem, false, LOAD_PROGRAM " was stopped before its end");
	return problem_set(problem, false, LOAD_PROGRAM " failed, with status %d",
			   command_exit_status(command));
}

/* Records unless `trace_fd` is negative. Our stdout is the load's report while it runs. */
static bool run(struct load *load, enum plan_step first, enum plan_step last,
		Gputap__Settings *settings, int trace_fd, struct problem *problem)
{
	FILE *report = fdopen(memfd_create("report", MFD_CLOEXEC), "r");
	if (!report)
		return problem_set(problem, false, "cannot make a file: %s", strerror(errno));
	bool records = trace_fd >= 0;
	struct array words = { 0 };
	make_command(load, first, last, records, &words);
	struct command_run command = { 0 };
	SET_OPTIONAL(settings, duration_ns, load->duration_ns + PATIENCE_NS);
	command_init(&command, words.data, settings);

	int stdout_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	dup2(fileno(report), STDOUT_FILENO);
	bool has_run = records ? run_recorded(load, &command, settings, trace_fd, problem)
			       : run_plainly(&command, settings->duration_ns, problem);
	dup2(stdout_fd, STDOUT_FILENO);
	close_fd(&stdout_fd);

	rewind(report);
	size_t steps = (last + 1 - first) * (records ? 2U : 1U);
	if (has_run &&
	    (read_report(load, first, records, report) != steps || command.interrupted_ns))
		has_run = explain_early_end(&command, problem);
	fclose(report);
	command_finish(&command);
	array_for_each(char *, word, &words)
		free(*word);
	array_finish(&words);
	return has_run;
}

bool load_run(struct load *load, enum plan_step first, enum plan_step last, struct problem *problem)
{
	return run(load, first, last, &(Gputap__Settings)GPUTAP__SETTINGS__INIT, -1, problem);
}

struct run *load_record(struct load *load, enum plan_step first, enum plan_step last,
			Gputap__Settings *settings, struct problem *problem)
{
	static const struct read_request request = { .main_detail = MOST_SPANS,
						     .detail = MOST_SPANS };
	struct run *recorded = NULL;
	struct problem cause;
	int fd = memfd_create("trace", MFD_CLOEXEC);
	if (fd < 0)
		problem_set(problem, false, "cannot make a file: %s", strerror(errno));
	else if (run(load, first, last, settings, fd, problem) &&
		 !(recorded = run_read(fd, "the trace", &request, &cause)))
		problem_set(problem, false, "the trace %s", cause.text);
	close_fd(&fd);
	return recorded;
}
