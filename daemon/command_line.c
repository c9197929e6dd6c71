#include "daemon/command_line.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>

#include "base/version.h"

static const char usage[] =
	"Usage: gputapd [OPTION...]\n\n"
	"Records GPU counters when gputap asks. Runs in the foreground, and logs to stderr.\n\n"
	"  --config FILE      read settings from FILE, not " DEFAULT_CONFIG "\n"
	"  --socket PATH      the control socket (" DEFAULT_SOCKET "); @name is abstract\n"
	"  --group GROUP      its members may connect, besides root and this user\n"
	"  --trace-dir DIR    where background recordings go (" DEFAULT_TRACE_DIR ")\n"
	"  --quota SIZE       the most that DIR may hold (1G)\n"
	"  --root DIR         read /sys, /proc and /dev under DIR\n"
	"  --perfetto[=NAME]  offer the counters to Perfetto's traced, as gpu.counters or NAME\n"
	"  --frames yes|no    whether apps may hand over their frames\n"
	"  --prometheus-file FILE.prom\n"
	"                     keep the current values there, for node_exporter\n"
	"  --prometheus-period D\n"
	"                     how often that file is replaced (1s)\n"
	"  --prometheus-processes yes|no|N\n"
	"                     add series for up to 32, or N, processes (no)\n"
	"  --idle-exit D      exit after this long with no client and no recording\n"
	"  --detach           go into the background once the socket is ready\n"
	"  --help, --version\n";

static const struct option options[] = {
	{ "config", required_argument, NULL, 'c' },
	{ "socket", required_argument, NULL, 0 },
	{ "group", required_argument, NULL, 0 },
	{ "trace-dir", required_argument, NULL, 0 },
	{ "quota", required_argument, NULL, 0 },
	{ "root", required_argument, NULL, 0 },
	{ "perfetto", optional_argument, NULL, 0 },
	{ "help", no_argument, NULL, 'h' },
	{ "frames", required_argument, NULL, 0 },
	{ "prometheus-file", required_argument, NULL, 0 },
	{ "prometheus-period", required_argument, NULL, 0 },
	{ "prometheus-processes", required_argument, NULL, 0 },
	{ "idle-exit", required_argument, NULL, 0 },
	{ "detach", no_argument, NULL, 'd' },
	{ "version", no_argument, NULL, 'v' },
	{ 0 },
};

/* Only the default file, which a NULL path stands for, may be absent. */
static bool read_config_file(struct config *config, const char *path, struct problem *problem)
{
	FILE *file = fopen(path ? path : DEFAULT_CONFIG, "re");
	if (!file && !path && errno == ENOENT)
		return true;
	path = path ? path : DEFAULT_CONFIG;
	if (!file)
		return problem_set(problem, true, "cannot read %s: %s", path, strerror(errno));
	struct problem cause;
	bool is_valid = config_read(config, file, &cause);
	fclose(file);
	return is_valid || problem_set(problem, true, "%s:%s", path, cause.text);
}

/* Goes over the command line twice, since it both names the file and overrides it. */
bool command_line_read(struct config *config, int argc, char **argv, struct problem *problem)
{
	const char *path = NULL;
	for (int code; (code = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
		if (code == 'h' || code == 'v') {
			fputs(code == 'h' ? usage : "gputapd " GPUTAP_VERSION "\n", stdout);
			config->is_answered = true;
			return true;
		}
		if (code == '?')
			return problem_set(problem, true, "try `gputapd --help`");
		if (code == 'c')
			path = optarg;
		config->detaches |= code == 'd';
	}
	if (optind < argc)
		return problem_set(problem, true,
				   "unexpected argument \"%s\"; try `gputapd --help`",
				   argv[optind]);
	if (!read_config_file(config, path, problem))
		return false;

	optind = 0;
	for (int code, index; (code = getopt_long(argc, argv, "", options, &index)) != -1;) {
		/* A bare --perfetto, as init passes it, keeps the name that the file gives. */
		if (code == 0 && (optarg || !config->perfetto) &&
		    !config_set(config, options[index].name, optarg ? optarg : "yes", problem))
			return false;
	}
	return true;
}
