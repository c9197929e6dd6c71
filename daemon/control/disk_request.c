#include "daemon/control/disk_request.h"

#include <stdlib.h>

#include "base/clock.h"
#include "daemon/background_close.h"

#define DISK_PATIENCE_NS (10 * NS_PER_S)

/* Returns when to ask again, or 0 after telling the client that the disk hangs. */
static int64_t check_disk(struct client *client)
{
	struct trace_dir *dir = client->server->traces;
	int64_t left_ns = DISK_PATIENCE_NS - worker_busy_ns(dir->worker);
	if (left_ns > 0)
		return clock_now_ns() + left_ns;
	client_fail(client, false, "the disk that holds %s does not answer", dir->path);
	return 0;
}

bool disk_request_may_start(struct client *client)
{
	return check_disk(client) != 0;
}

static void on_timer(void *data, uint32_t events)
{
	(void)events;
	struct disk_request *disk_request = data;
	int64_t next_ns = check_disk(disk_request->client);
	if (next_ns)
		timer_set(disk_request->timer, next_ns);
	else
		disk_request_abandon(disk_request);
}

static void run(struct job *job)
{
	struct disk_request *disk_request = (struct disk_request *)job;
	if (disk_request->work)
		disk_request->error = disk_request->work(disk_request, disk_request->dir);
}

static void finish(struct job *job)
{
	struct disk_request *disk_request = (struct disk_request *)job;
	struct client *client = disk_request->client;
	disk_request_abandon(disk_request);
	if (client && !client->is_done) {
		client->file_fd = disk_request->fd;
		disk_request->answer(disk_request, client);
	} else {
		close_in_background(disk_request->fd);
	}
	array_finish(&disk_request->result);
	free(disk_request->name);
	free(disk_request);
}

void disk_request_start(struct client *client, const char *name,
			int (*work)(struct disk_request *disk_request, const struct trace_dir *dir),
			void (*answer)(struct disk_request *disk_request, struct client *client))
{
	int64_t next_ns = check_disk(client);
	if (!next_ns)
		return;
	struct disk_request *disk_request = xcalloc(1, sizeof(*disk_request));
	*disk_request = (struct disk_request){
		.job = { run, finish },
		.client = client,
		.timer = loop_timer(client->server->engine->loop, on_timer, disk_request),
		.work = work,
		.answer = answer,
		.dir = client->server->traces,
		.name = name ? xstrdup(name) : NULL,
		.fd = client->file_fd,
	};
	client->file_fd = -1;
	client->disk_request = disk_request;
	timer_set(disk_request->timer, next_ns);
	worker_submit(disk_request->dir->worker, &disk_request->job);
}

void disk_request_abandon(struct disk_request *disk_request)
{
	if (!disk_request || !disk_request->client)
		return;
	watch_destroy(disk_request->timer);
	disk_request->client->disk_request = NULL;
	disk_request->client = NULL;
}
