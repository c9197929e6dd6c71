#include <errno.h>
#include <getopt.h>
#include <grp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/parse.h"
#include "base/socket.h"
#include "base/version.h"
#include "daemon/config.h"
#include "daemon/control/server.h"
#include "daemon/perfetto/producer.h"

#define KEEP_GOING (-1)
#define WATCH_RETRY_NS (10 * NS_PER_S)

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
	{ "idle-exit", required_argument, NULL, 0 },
	{ "detach", no_argument, NULL, 'd' },
	{ "version", no_argument, NULL, 'v' },
	{ 0 },
};

struct daemon {
	struct config config;
	struct server *server;
	struct inventory_hold watch_hold;
	struct loop_watch *watch_retry;
	struct loop_watch *idle_timer;
	bool detaches;
	bool has_own_socket;
	bool is_stopping;
};

static bool read_config_file(struct config *config, const char *path)
{
	FILE *file = fopen(path ? path : DEFAULT_CONFIG, "re");
	if (!file && !path && errno == ENOENT)
		return true;
	path = path ? path : DEFAULT_CONFIG;
	if (!file) {
		log_error("cannot read %s: %s", path, strerror(errno));
		return false;
	}
	struct problem problem;
	bool is_valid = config_read(config, file, &problem);
	if (!is_valid)
		log_error("%s:%s", path, problem.text);
	fclose(file);
	return is_valid;
}

/* Goes over the command line twice, since it both names the file and overrides it. */
static int configure(struct daemon *daemon, int argc, char **argv)
{
	struct config *config = &daemon->config;
	const char *path = NULL;
	for (int code; (code = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
		if (code == 'h' || code == 'v')
			return fputs(code == 'h' ? usage : "gputapd " GPUTAP_VERSION "\n", stdout) <
			       0;
		if (code == '?')
			return EXIT_USAGE;
		if (code == 'c')
			path = optarg;
		daemon->detaches |= code == 'd';
	}
	if (optind < argc) {
		log_error("unexpected argument \"%s\"; try `gputapd --help`", argv[optind]);
		return EXIT_USAGE;
	}
	if (!read_config_file(config, path))
		return EXIT_USAGE;

	optind = 0;
	for (int code, index; (code = getopt_long(argc, argv, "", options, &index)) != -1;) {
		struct problem problem;
		/* A bare --perfetto, as init passes it, keeps the name that the file gives. */
		if (code == 0 && (optarg || !config->perfetto) &&
		    !config_set(config, options[index].name, optarg ? optarg : "yes", &problem)) {
			log_error("%s", problem.text);
			return EXIT_USAGE;
		}
	}
	return KEEP_GOING;
}

static bool find_group(const char *name, gid_t *id)
{
	const struct group *group = name ? getgrnam(name) : NULL;
	int64_t number;
	*id = group ? group->gr_gid : NO_GROUP;
	if (name && !group && parse_integer(name, &number) && number >= 0 && number < NO_GROUP)
		*id = (gid_t)number;
	if (name && *id == NO_GROUP)
		log_error("there is no group \"%s\"", name);
	return !name || *id != NO_GROUP;
}

/* A GPU's driver may load after we start, so a watch that cannot start yet is tried again. */
static void start_watch(void *data)
{
	struct daemon *daemon = data;
	struct problem problem;
	struct service *service = &daemon->server->service;
	struct recording *recording =
		engine_prepare(service->engine, &daemon->config.watch.settings, &problem);
	if (recording) {
		service_start_flight_recorder(service, recording);
	} else {
		log_error("the configured flight recorder cannot start yet: %s", problem.text);
		timer_set(daemon->watch_retry, clock_now_ns() + WATCH_RETRY_NS);
	}
	inventory_release(daemon->server->service.engine->inventory, &daemon->watch_hold);
}

static void on_watch_due(void *data, uint32_t events)
{
	(void)events;
	struct daemon *daemon = data;
	daemon->watch_hold = (struct inventory_hold){ start_watch, daemon };
	inventory_hold(daemon->server->service.engine->inventory, &daemon->watch_hold);
}

static void on_stop(void *data, uint32_t events)
{
	(void)events;
	struct daemon *daemon = data;
	daemon->is_stopping = true;
}

static void accept_frames(const struct config *config, struct engine *engine)
{
	char name[128] = FRAMES_SOCKET;
	if (strcmp(config->socket, DEFAULT_SOCKET) != 0)
		format_into(name, sizeof(name), "%s-frames", config->socket);
	if (!config->takes_frames)
		problem_set(&engine->frames_problem, false,
			    "this daemon takes none; on Android, use `gputap --adb record --app`");
	else if (!engine_accept_frames(engine, name))
		log_error("frames will not be recorded: %s", engine->frames_problem.text);
}

static void remove_socket_file(const char *name)
{
	if (name[0] && name[0] != '@')
		unlink(name);
}

/* Flight recorders are recordings too, and Perfetto may call at any time. */
static void plan_idle_exit(const struct daemon *daemon)
{
	const struct config *config = &daemon->config;
	const struct server *server = daemon->server;
	if (!config->idle_exit_ns || config->perfetto)
		return;
	if (server->clients.size || server->service.engine->recordings.size)
		timer_set(daemon->idle_timer, 0);
	else
		timer_set_no_later(daemon->idle_timer, clock_now_ns() + config->idle_exit_ns);
}

static struct loop_watch *watch_signals(struct daemon *daemon, struct loop *loop)
{
	sigset_t stop_signals;
	sigemptyset(&stop_signals);
	sigaddset(&stop_signals, SIGINT);
	sigaddset(&stop_signals, SIGTERM);
	struct sigaction hangup;
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* as by nohup */
		sigaddset(&stop_signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &stop_signals, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return loop_watch(loop, signalfd(-1, &stop_signals, SFD_CLOEXEC), EPOLLIN, on_stop, daemon);
}

static int serve(struct daemon *daemon, struct loop *loop, gid_t group, int socket_fd)
{
	const struct config *config = &daemon->config;
	struct loop_watch *signals = watch_signals(daemon, loop);
	struct trace_dir *traces;
	int error = trace_dir_create(&traces, loop, config->trace_dir, config->quota_bytes, group);
	if (error) {
		log_error("cannot start: %s", strerror(-error));
		watch_destroy(signals);
		return EXIT_FAILURE;
	}
	struct engine *engine = engine_create(loop);
	daemon->server = server_create(engine, traces, config->group);
	daemon->watch_retry = loop_timer(loop, on_watch_due, daemon);
	daemon->idle_timer = loop_timer(loop, on_stop, daemon);
	accept_frames(config, engine);
	if (config->watch.settings.watch)
		on_watch_due(daemon, 0);
	struct producer *producer =
		config->perfetto ? producer_create(engine, config->perfetto) : NULL;

	bool is_listening = server_listen(daemon->server, socket_fd) == 0;
	if (!is_listening)
		log_error("cannot wait for clients: %s", strerror(errno));
	while (is_listening && !daemon->is_stopping) {
		plan_idle_exit(daemon);
		loop_dispatch(loop);
	}

	/* Now, while they are still ours: a successor may start before the traces are complete. */
	remove_socket_file(daemon->has_own_socket ? config->socket : "");
	remove_socket_file(engine->frames_socket);
	watch_destroy(signals);
	watch_destroy(daemon->watch_retry);
	watch_destroy(daemon->idle_timer);
	inventory_release(engine->inventory, &daemon->watch_hold);
	server_destroy(daemon->server);
	producer_destroy(producer);
	engine_destroy(engine);
	trace_dir_destroy(traces);
	return is_listening ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int open_control_socket(struct daemon *daemon)
{
	const char *name = "the socket from init";
	int fd = platform_inherited_socket();
	daemon->has_own_socket = fd == -ENOENT;
	if (daemon->has_own_socket) {
		name = daemon->config.socket;
		if (strcmp(name, DEFAULT_SOCKET) == 0)
			mkdir(DEFAULT_SOCKET_FOLDER, 0755);
		fd = socket_listen(name, SOCK_STREAM);
	}
	bool needs_root = strcmp(name, DEFAULT_SOCKET) == 0 && (fd == -ENOENT || fd == -EACCES);
	if (fd < 0)
		log_error("cannot listen on %s: %s%s", name, strerror(-fd),
			  needs_root ? "; run as root, or pass --socket and --trace-dir" : "");
	else
		log_info("listening on %s", name);
	return fd;
}

/* Before there is a thread, since those do not survive it. */
static bool detach(void)
{
	return daemon(true, true) == 0;
}

static int run(struct daemon *daemon)
{
	const struct config *config = &daemon->config;
	gid_t group;
	if (!find_group(config->group, &group))
		return EXIT_USAGE;
	int error = config->root ? root_set(config->root) : 0;
	if (error) {
		log_error("cannot use %s as the root: %s", config->root, strerror(-error));
		return EXIT_FAILURE;
	}
	int socket_fd = open_control_socket(daemon);
	if (socket_fd < 0)
		return EXIT_FAILURE;
	struct loop *loop = !daemon->detaches || detach() ? loop_create() : NULL;
	if (!loop) {
		log_error("cannot start: %s", strerror(errno));
		return EXIT_FAILURE;
	}

	int status = serve(daemon, loop, group, socket_fd);
	loop_destroy(loop);
	return status;
}

int main(int argc, char **argv)
{
	log_init("gputapd", getenv("GPUTAP_DEBUG") ? LOG_LEVEL_DEBUG : LOG_LEVEL_INFO);
	platform_redirect_log();
	struct daemon daemon = { 0 };
	config_init(&daemon.config);
	int status = configure(&daemon, argc, argv);
	if (status == KEEP_GOING)
		status = run(&daemon);
	config_finish(&daemon.config);
	return status;
}
