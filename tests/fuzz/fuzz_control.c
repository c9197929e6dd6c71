/* Sends the input to a real server, over a system of one made-up GPU in a scratch folder. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "daemon/control/client.h"
#include "daemon/control/server.h"

static char folder[] = "/tmp/gputap-fuzz-XXXXXX";

static const char *const paths[] = {
	"sys/",
	"sys/class/",
	"sys/class/drm/",
	"sys/class/drm/card0/",
	"sys/class/drm/card0/device/",
	"sys/class/drm/card0/device/devfreq/",
	"sys/class/drm/card0/device/devfreq/gpu/",
	"sys/class/drm/card0/device/devfreq/gpu/cur_freq",
	"sys/class/drm/card0/device/devfreq/gpu/max_freq",
};

static char *in_folder(const char *name)
{
	static char path[256];
	format_into(path, sizeof(path), "%s/%s", folder, name);
	return path;
}

static void remove_traces(void)
{
	struct trace_dir traces = { .path = in_folder("traces") };
	struct array files = { 0 };
	trace_dir_list(&traces, &files);
	array_for_each(const struct trace_file, file, &files)
		trace_dir_remove(&traces, file->name);
	array_finish(&files);
}

static void remove_system(void)
{
	rmdir(in_folder("traces"));
	for (size_t i = ARRAY_LEN(paths); i > 0; i--)
		remove(in_folder(paths[i - 1]));
	rmdir(folder);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	if (!mkdtemp(folder) || !root_set(folder, &(struct problem){ 0 }))
		abort();
	for (size_t i = 0; i < ARRAY_LEN(paths); i++) {
		FILE *file = fopen(in_folder(paths[i]), "w");
		if (file) {
			fputs("500000000\n", file);
			fclose(file);
		} else {
			mkdir(in_folder(paths[i]), 0700);
		}
	}
	return atexit(remove_system);
}

static bool awaits_answer(const struct server *server)
{
	const struct control_client *client =
		server->clients.size ? *(void **)server->clients.data : NULL;
	return client && (client->hold.ready || client->disk_request) && !client->is_done &&
	       !client->sink;
}

static void do_nothing(void *data, uint32_t events)
{
	(void)data, (void)events;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
		abort();
	send(ends[0], data, size, MSG_DONTWAIT);

	struct loop *loop = loop_create();
	struct trace_dir *traces;
	if (trace_dir_create(&traces, loop, in_folder("traces"), 1 << 20, NO_GROUP) < 0)
		abort();
	struct engine *engine = engine_create(loop);
	struct server *server = server_create(engine, traces, NULL);
	struct loop_watch *nudge = loop_timer(loop, do_nothing, NULL);
	server_add_client(server, ends[1], false);
	for (int turn = 0; turn < 8 || awaits_answer(server); turn++) {
		timer_set(nudge, clock_now_ns() + (turn < 8 ? 0 : NS_PER_MS));
		loop_dispatch(loop);
	}
	close(ends[0]);
	watch_destroy(nudge);
	server_destroy(server);
	engine_destroy(engine);
	trace_dir_destroy(traces);
	loop_destroy(loop);
	remove_traces();
	return 0;
}
