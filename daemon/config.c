#include "daemon/config.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/parse.h"
#include "base/quantity.h"
#include "base/text.h"
#include "daemon/recording/settings.h"
#include "protos/optional.h"

#define DEFAULT_QUOTA_BYTES (INT64_C(1) << 30)
#define DEFAULT_DATA_SOURCE "gpu.counters"
#define WATCH_PREFIX "watch-"
#define DEFAULT_PROMETHEUS_PROCESSES 32
#define MAX_PROMETHEUS_PROCESSES 1000
#define MAX_CONFIG_BYTES ((size_t)256 * 1024)

void config_init(struct config *config)
{
	*config = (struct config){
		.socket = DEFAULT_SOCKET,
		.trace_dir = DEFAULT_TRACE_DIR,
		.quota_bytes = DEFAULT_QUOTA_BYTES,
		.takes_frames = APPS_CAN_REACH_US,
		.prometheus = { .period_ns = NS_PER_S },
	};
	recording_options_init(&config->watch);
	/* A GPU's driver may load after the daemon has started. */
	SET_OPTIONAL(&config->watch.watch, waits, true);
}

void config_finish(struct config *config)
{
	recording_options_finish(&config->watch);
	pool_finish(&config->pool);
}

static bool is_one_of(const char *value, const char *const *words)
{
	while (*words && strcasecmp(value, *words) != 0)
		words++;
	return *words != NULL;
}

static bool parse_switch(const char *value, bool *is_on)
{
	*is_on = is_one_of(value, (const char *[]){ "yes", "on", "true", "1", NULL });
	return *is_on || is_one_of(value, (const char *[]){ "no", "off", "false", "0", NULL });
}

static const char *data_source_for(const char *value)
{
	bool is_on;
	if (!parse_switch(value, &is_on))
		return value;
	return is_on ? DEFAULT_DATA_SOURCE : NULL;
}

static bool set_prometheus_file(struct exporter_settings *settings, const char *value,
				struct problem *problem)
{
	const char *extension = strrchr(value, '.');
	settings->path = value;
	return (extension && strcmp(extension, ".prom") == 0) ||
	       problem_set(problem, true,
			   "prometheus-file \"%.80s\" must name a file that ends in .prom, as "
			   "node_exporter reads no other",
			   value);
}

static bool set_prometheus_period(struct exporter_settings *settings, const char *value,
				  struct problem *problem)
{
	return (parse_duration(value, &settings->period_ns) &&
		settings->period_ns >= 100 * NS_PER_MS && settings->period_ns <= MAX_PERIOD_NS) ||
	       problem_set(problem, true,
			   "prometheus-period \"%.80s\" is not a time from 100ms to 1h", value);
}

static bool set_prometheus_processes(struct exporter_settings *settings, const char *value,
				     struct problem *problem)
{
	int64_t count;
	bool is_on;
	if (!parse_integer(value, &count))
		count = parse_switch(value, &is_on) ? is_on * DEFAULT_PROMETHEUS_PROCESSES : -1;
	settings->max_processes = (size_t)count;
	return (count >= 0 && count <= MAX_PROMETHEUS_PROCESSES) ||
	       problem_set(problem, true,
			   "prometheus-processes is yes, no or a number up to %d, not \"%.80s\"",
			   MAX_PROMETHEUS_PROCESSES, value);
}

bool config_set(struct config *config, const char *name, const char *value, struct problem *problem)
{
	if (!value[0])
		return problem_set(problem, true, "%.80s has no value", name);

	int error = 0;
	if (strcmp(name, "socket") == 0)
		config->socket = value;
	else if (strcmp(name, "trace-dir") == 0)
		config->trace_dir = value;
	else if (strcmp(name, "group") == 0)
		config->group = value;
	else if (strcmp(name, "root") == 0)
		config->root = value;
	else if (strcmp(name, "perfetto") == 0)
		config->perfetto = data_source_for(value);
	else if (strcmp(name, "quota") == 0)
		return parse_size(value, &config->quota_bytes) ||
		       problem_set(problem, true,
				   "quota \"%.80s\" is not a size such as 500M or 2G", value);
	else if (strcmp(name, "idle-exit") == 0)
		return parse_duration(value, &config->idle_exit_ns) ||
		       problem_set(problem, true, "idle-exit \"%.80s\" is not a time such as 10m",
				   value);
	else if (strcmp(name, "frames") == 0)
		return parse_switch(value, &config->takes_frames) ||
		       problem_set(problem, true, "frames is yes or no, not \"%.80s\"", value);
	else if (strcmp(name, "prometheus-file") == 0)
		return set_prometheus_file(&config->prometheus, value, problem);
	else if (strcmp(name, "prometheus-period") == 0)
		return set_prometheus_period(&config->prometheus, value, problem);
	else if (strcmp(name, "prometheus-processes") == 0)
		return set_prometheus_processes(&config->prometheus, value, problem);
	else if (strncmp(name, WATCH_PREFIX, strlen(WATCH_PREFIX)) == 0)
		error = recording_options_set(&config->watch, name + strlen(WATCH_PREFIX), value,
					      problem);
	else
		error = -ENOENT;

	if (error == -ENOENT)
		problem_set(problem, true, "there is no setting \"%.80s\"", name);
	return !error && settings_check_ranges(&config->watch.settings, problem);
}

/* A comment starts a line, or follows white space outside quotes. */
static char *without_comment(char *line)
{
	for (char *at = line; *at; at++) {
		bool starts_word = at > line && strchr("= \t", at[-1]);
		char *closing = starts_word && strchr("\"'", *at) ? strchr(at + 1, *at) : NULL;
		if (closing)
			at = closing;
		if ((*at == '#' || *at == ';') && (at == line || isspace((unsigned char)at[-1]))) {
			*at = '\0';
			break;
		}
	}
	return text_trim(line);
}

static char *without_quotes(char *value)
{
	size_t length = strlen(value);
	if (length < 2 || value[0] != value[length - 1] || !strchr("\"'", value[0]))
		return value;
	value[length - 1] = '\0';
	return value + 1;
}

static bool read_line(struct config *config, char *line, struct problem *problem)
{
	char *value = without_comment(line);
	if (!value[0])
		return true;
	char *name = text_trim(strsep(&value, "="));
	if (!value)
		return problem_set(problem, true, "\"%.80s\" does not read NAME = VALUE", name);
	for (char *letter = name; *letter; letter++)
		*letter = (char)(*letter == '_' ? '-' : tolower((unsigned char)*letter));
	return config_set(config, name, without_quotes(text_trim(value)), problem);
}

bool config_read(struct config *config, FILE *file, struct problem *problem)
{
	char *text = pool_alloc(&config->pool, MAX_CONFIG_BYTES + 2, 1);
	size_t size = fread(text, 1, MAX_CONFIG_BYTES + 1, file);
	if (ferror(file))
		return problem_set(problem, false, "1: %s", strerror(errno));
	if (size > MAX_CONFIG_BYTES)
		return problem_set(problem, true, "1: the file is larger than 256 KiB");
	if (strlen(text) < size)
		return problem_set(problem, true, "1: the file is not UTF-8 text; save it as that");
	text = text_skip_byte_order_mark(text);
	/* Text that is pasted from a web page has no-break spaces, which look like any other. */
	for (char *at = text; (at = strstr(at, "\u00a0"));) {
		*at = ' ';
		memmove(at + 1, at + 2, strlen(at + 2) + 1);
	}

	const char *line_end = strchr(text, '\n') ? "\n" : "\r";
	for (unsigned number = 1; text; number++) {
		struct problem cause;
		if (!read_line(config, strsep(&text, line_end), &cause))
			return problem_set(problem, true, "%u: %s", number, cause.text);
	}
	return true;
}
