#include <errno.h>
#include <grp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/parse.h"
#include "daemon/command_line.h"
#include "daemon/configured_watch.h"
#include "daemon/control/server.h"
#include "daemon/perfetto/producer.h"
#include "daemon/sockets.h"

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

static void on_stop(void *is_stopping, uint32_t events)
{
	(void)events;
	*(bool *)is_stopping = true;
}

static struct loop_watch *watch_signals(struct loop *loop, bool *is_stopping)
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
	return loop_watch(loop, signalfd(-1, &stop_signals, SFD_CLOEXEC), EPOLLIN, on_stop,
			  is_stopping);
}

/* Flight recorders are recordings too, and Perfetto may call at any time. */
static void plan_idle_exit(const struct config *config, const struct server *server,
			   struct loop_watch *timer)
{
	if (!config->idle_exit_ns || config->perfetto || config->prometheus.path)
		return;
	if (server->clients.size || server->service.engine->recordings.size)
		timer_set(timer, 0);
	else
		timer_set_no_later(timer, clock_now_ns() + config->idle_exit_ns);
}

/* `own_socket` is the name of socket_fd, or NULL if that came from init. */
static int serve(const struct config *config, struct loop *loop, gid_t group, int socket_fd,
		 const char *own_socket)
{
	/* The signals are blocked before there is a thread, which would otherwise take them. */
	bool is_stopping = false;
	struct loop_watch *signals = watch_signals(loop, &is_stopping);
	struct trace_dir *traces;
	int error = trace_dir_create(&traces, loop, config->trace_dir, config->quota_bytes, group);
	if (error) {
		log_error("cannot start: %s", strerror(-error));
		watch_destroy(signals);
		return EXIT_FAILURE;
	}
	struct engine *engine = engine_create(loop);
	struct server *server = server_create(engine, traces, config->group);
	struct loop_watch *idle_timer = loop_timer(loop, on_stop, &is_stopping);
	sockets_accept_frames(config, &server->service);
	struct configured_watch watch;
	configured_watch_init(&watch, &server->service, &config->watch.settings);
	struct producer *producer =
		config->perfetto ? producer_create(engine, config->perfetto) : NULL;

	struct exporter *exporter;
	if ((error = exporter_create(&exporter, engine, &config->prometheus)))
		log_error("cannot start: %s", strerror(-error));
	else if ((error = server_listen(server, socket_fd)))
		log_error("cannot wait for clients: %s", strerror(-error));
	while (!error && !is_stopping && !watch.is_mistaken) {
		plan_idle_exit(config, server, idle_timer);
		loop_dispatch(loop);
	}

	/* The names go first, since another daemon may take them before the traces are complete. */
	sockets_remove_file(own_socket);
	sockets_remove_file(service_frames_socket(&server->service));
	watch_destroy(signals);
	watch_destroy(idle_timer);
	configured_watch_finish(&watch);
	exporter_destroy(exporter);
	server_destroy(server);
	producer_destroy(producer);
	engine_destroy(engine);
	trace_dir_destroy(traces);
	if (watch.is_mistaken)
		return EXIT_USAGE;
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(const struct config *config)
{
	gid_t group;
	if (!find_group(config->group, &group))
		return EXIT_USAGE;
	struct problem problem;
	if (config->root && !root_set(config->root, &problem)) {
		log_error("%s", problem.text);
		return EXIT_FAILURE;
	}
	bool is_from_init;
	int socket_fd = sockets_open_control(config, &is_from_init);
	if (socket_fd < 0)
		return EXIT_FAILURE;
	/* Threads do not survive detaching, so it comes before the first. */
	struct loop *loop = !config->detaches || daemon(true, true) == 0 ? loop_create() : NULL;
	if (!loop) {
		log_error("cannot start: %s", strerror(errno));
		return EXIT_FAILURE;
	}

	int status = serve(config, loop, group, socket_fd, is_from_init ? NULL : config->socket);
	loop_destroy(loop);
	return status;
}

int main(int argc, char **argv)
{
	log_init("gputapd", getenv("GPUTAP_DEBUG") ? LOG_LEVEL_DEBUG : LOG_LEVEL_INFO);
	platform_redirect_log();
	struct config config;
	config_init(&config);
	struct problem problem;
	int status = EXIT_USAGE;
	if (!command_line_read(&config, argc, argv, &problem))
		log_error("%s", problem.text);
	else
		status = config.is_answered ? EXIT_SUCCESS : run(&config);
	config_finish(&config);
	return status;
}
