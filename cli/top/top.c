#include <errno.h>
#include <signal.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/parse.h"
#include "cli/output.h"
#include "cli/settings.h"
#include "cli/targets.h"
#include "cli/top/data.h"
#include "cli/top/screen.h"
#include "cli/top/view.h"
#include "daemon/prometheus/text.h"
#include "protos/optional.h"

#define DEFAULT_PERIOD_NS NS_PER_S
#define TEXT_WIDTH 100

static const struct verb_option options[] = {
	{ "period", 'p', "D", "time between readings: 1s, or down to 100ms" },
	{ "count", 'n', "N", "print this many readings, and end" },
	{ "counters", 'c', "GLOB,...", "which counters; `default` is the usual set" },
	{ "gpu", 0, "ID,...", "which GPUs, instead of all" },
	{ "format", 0, "FORMAT", "print readings as text, json, csv or prometheus" },
	{ 0 },
};

static volatile sig_atomic_t is_interrupted;

static void on_signal(int number)
{
	if (number != SIGCHLD)
		is_interrupted = true;
}

/* Each ends a wait for the daemon, and those that end `top` also a write to a full pipe. */
static void catch_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGCHLD };
	for (size_t i = 0; i < ARRAY_LEN(numbers); i++) {
		struct sigaction old, action = { .sa_handler = on_signal };
		action.sa_flags = numbers[i] == SIGCHLD ? SA_RESTART : 0;
		sigaction(numbers[i], NULL, &old);
		if (numbers[i] != SIGHUP || old.sa_handler != SIG_IGN) /* as under nohup */
			sigaction(numbers[i], &action, NULL);
	}
}

static void print_text(struct top_layout layout, const Gputap__Reading *reading)
{
	struct array lines = { 0 }, rows = { 0 };
	layout.reading = reading;
	layout.width = TEXT_WIDTH;
	layout_gpu_blocks(&layout, &lines);
	reading_list_rows(reading, false, &rows);
	layout_processes(&layout, &rows, SIZE_MAX, &lines);
	array_finish(&rows);

	char clock[32];
	time_t seconds = (time_t)(reading->unix_ns / NS_PER_S);
	strftime(clock, sizeof(clock), "%F %T", localtime_r(&seconds, &(struct tm){ 0 }));
	puts(clock);
	array_for_each(const struct top_line, line, &lines)
		puts(line->text);
	lines_finish(&lines);
}

static void print_reading(const struct top_view *view, const Gputap__Reading *reading,
			  bool is_first)
{
	enum output_format format = view->call->format;
	if (!is_first && (format == FORMAT_TEXT || format == FORMAT_PROMETHEUS))
		putchar('\n');
	if (format == FORMAT_JSON)
		top_print_json(reading, stdout);
	else if (format == FORMAT_CSV)
		top_print_csv(reading, is_first, stdout);
	else if (format == FORMAT_PROMETHEUS)
		prometheus_write(stdout, reading, SIZE_MAX);
	else
		print_text(view->layout, reading);
}

static bool print_readings(const struct top_view *view, struct connection *connection,
			   int64_t count, struct problem *problem)
{
	for (int64_t printed = 0; printed < count && !is_interrupted;) {
		if (!connection_poll(connection, -1, problem))
			return false;
		/* The reading at the very start has no rates, since those take two samples. */
		const Gputap__Reading *reading =
			connection->reply ? connection->reply->reading : NULL;
		if (!reading || reading->elapsed_ns < view->period_ns)
			continue;
		print_reading(view, reading, printed++ == 0);
		if (fflush(stdout) != 0 || ferror(stdout))
			break;
	}
	/* A reader that has had enough, such as `head`, is no failure. */
	if (is_interrupted) {
		__fpurge(stdout);
		clearerr(stdout);
	}
	return true;
}

static bool show_readings(struct top_view *view, struct connection *connection,
			  struct problem *problem)
{
	bool is_connected = true;
	while (is_connected && !is_interrupted && top_view_update(view)) {
		is_connected = connection_poll(connection, STDIN_FILENO, problem);
		if (is_connected && connection->reply && connection->reply->reading) {
			top_view_show(view, connection->reply);
			connection->reply = NULL;
		}
	}
	top_view_finish(view);
	return is_connected;
}

static bool follow(const struct call *call, Gputap__Settings *settings,
		   struct connection *connection, struct problem *problem)
{
	const char *count_text = call_option(call, "count");
	int64_t count = INT64_MAX;
	if (count_text && (!parse_integer(count_text, &count) || count < 1))
		return problem_set(problem, true, "--count is a whole number from 1, not \"%s\"",
				   count_text);
	if (!call_option(call, "period"))
		SET_OPTIONAL(settings, period_ns, DEFAULT_PERIOD_NS);
	bool wants_screen = !count_text && !call_option(call, "format") && screen_prepare();
	if (!target_ask(connection, call, &REQUEST(LIVE, live, settings), problem))
		return false;
	if (!connection->reply->started)
		return problem_set(problem, false, "gputapd started no live table");

	struct top_view view = {
		.call = call,
		.period_ns = settings->period_ns,
		.socket_name = connection->local ? connection->socket_name : NULL,
		.layout.shows_every_counter = settings->counters != NULL,
	};
	catch_signals();
	bool has_screen = wants_screen && screen_open();
	output_obstacles(connection->reply->started->inventory);
	return has_screen ? show_readings(&view, connection, problem)
			  : print_readings(&view, connection, count, problem);
}

static int run(const struct call *call)
{
	struct recording_options chosen;
	struct connection connection = CONNECTION_INIT;
	struct problem problem;
	bool is_done = settings_from_call(&chosen, call, &problem) &&
		       follow(call, &chosen.settings, &connection, &problem);
	int write_error = errno; /* which main tells of, if stdout has failed */
	connection_close(&connection);
	recording_options_finish(&chosen);
	errno = write_error;
	return is_done ? EXIT_SUCCESS : call_fail(call, &problem);
}

const struct verb top_verb = {
	.name = "top",
	.is_live = true,
	.purpose = "Show what the GPUs and their processes are doing now",
	.details =
		"On a terminal it fills the screen: r starts and stops a recording, s sorts, c\n"
		"shows all counters, the arrow and page keys scroll, and q quits. Elsewhere, or\n"
		"with --count or --format, it prints a reading each period. Uses the daemon if\n"
		"there is one.\n",
	.options = { options, daemon_options, root_options },
	.run = run,
};
