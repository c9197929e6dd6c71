#include "daemon/control/errand.h"

#include <stdlib.h>

#include "base/clock.h"
#include "daemon/closer.h"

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

bool errand_may_start(struct client *client)
{
	return check_disk(client) != 0;
}

static void on_timer(void *data, uint32_t events)
{
	(void)events;
	struct errand *errand = data;
	int64_t next_ns = check_disk(errand->client);
	if (next_ns)
		timer_set(errand->timer, next_ns);
	else
		errand_abandon(errand);
}

static void run(struct job *job)
{
	struct errand *errand = (struct errand *)job;
	if (errand->work)
		errand->error = errand->work(errand, errand->dir);
}

static void finish(struct job *job)
{
	struct errand *errand = (struct errand *)job;
	struct client *client = errand->client;
	errand_abandon(errand);
	if (client && !client->is_done) {
		client->file_fd = errand->fd;
		errand->answer(errand, client);
	} else {
		close_in_background(errand->fd);
	}
	array_finish(&errand->result);
	free(errand->name);
	free(errand);
}

void errand_start(struct client *client, const char *name,
		  int (*work)(struct errand *errand, const struct trace_dir *dir),
		  void (*answer)(struct errand *errand, struct client *client))
{
	int64_t next_ns = check_disk(client);
	if (!next_ns)
		return;
	struct errand *errand = xcalloc(1, sizeof(*errand));
	*errand = (struct errand){
		.job = { run, finish },
		.client = client,
		.timer = loop_timer(client->server->engine->loop, on_timer, errand),
		.work = work,
		.answer = answer,
		.dir = client->server->traces,
		.name = name ? xstrdup(name) : NULL,
		.fd = client->file_fd,
	};
	client->file_fd = -1;
	client->errand = errand;
	timer_set(errand->timer, next_ns);
	worker_submit(errand->dir->worker, &errand->job);
}

void errand_abandon(struct errand *errand)
{
	if (!errand || !errand->client)
		return;
	watch_destroy(errand->timer);
	errand->client->errand = NULL;
	errand->client = NULL;
}
