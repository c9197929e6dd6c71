#include "daemon/control/disk_request.h"

#include <stdlib.h>

#include "base/clock.h"
#include "daemon/background_close.h"
#include "protos/message.h"

#define HUNG_DISK_NS (10 * NS_PER_S)
#define SLOW_DISK_NS (2 * NS_PER_S)

/* Returns when to ask again, or 0 after answering the client without the disk. */
static int64_t check_disk(struct control_client *client,
			  void (*answer_without_disk)(struct control_client *))
{
	struct trace_dir *dir = client->service->traces;
	int64_t left_ns =
		(answer_without_disk ? SLOW_DISK_NS : HUNG_DISK_NS) - worker_busy_ns(dir->worker);
	if (left_ns > 0)
		return clock_now_ns() + left_ns;
	if (answer_without_disk)
		answer_without_disk(client);
	else
		client_fail(client, false, "the disk that holds %s does not answer", dir->path);
	return 0;
}

bool disk_request_may_start(struct control_client *client)
{
	return check_disk(client, NULL) != 0;
}

static void on_timer(void *data, uint32_t events)
{
	(void)events;
	struct disk_request *request = data;
	int64_t next_ns = check_disk(request->client, request->task->answer_without_disk);
	if (next_ns)
		timer_set(request->timer, next_ns);
	else
		disk_request_abandon(request);
}

static void run(struct job *job)
{
	struct disk_request *request = (struct disk_request *)job;
	if (request->task->work)
		request->error = request->task->work(request);
}

static void finish(struct job *job)
{
	struct disk_request *request = (struct disk_request *)job;
	struct control_client *client = request->client;
	disk_request_abandon(request);
	if (client && !client->is_done) {
		client->file_fd = request->fd;
		request->task->answer(request, client);
	} else {
		close_in_background(request->fd);
	}
	array_finish(&request->result);
	message_destroy(request->message);
	free(request);
}

void disk_request_start(struct control_client *client, const struct disk_task *task,
			const ProtobufCMessage *message)
{
	int64_t next_ns = check_disk(client, task->answer_without_disk);
	if (!next_ns)
		return;
	struct disk_request *request = xcalloc(1, sizeof(*request));
	*request = (struct disk_request){
		.job = { run, finish },
		.task = task,
		.client = client,
		.timer = loop_timer(client->service->engine->loop, on_timer, request),
		.dir = client->service->traces,
		.message = message ? message_copy(message) : NULL,
		.fd = client->file_fd,
		.stamp = GPUTAP__FILE_STAMP__INIT,
	};
	client->file_fd = -1;
	client->disk_request = request;
	timer_set(request->timer, next_ns);
	worker_submit(request->dir->worker, &request->job);
}

void disk_request_abandon(struct disk_request *request)
{
	if (!request || !request->client)
		return;
	watch_destroy(request->timer);
	request->client->disk_request = NULL;
	request->client = NULL;
}
