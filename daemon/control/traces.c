#include "daemon/control/traces.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/pool.h"
#include "daemon/control/errand.h"

#define FILE_PART_BYTES ((size_t)128 * 1024)

static int list_files(struct errand *errand, const struct trace_dir *dir)
{
	return trace_dir_list(dir, &errand->result);
}

static void send_list(struct errand *errand, struct client *client)
{
	if (errand->error) {
		client_fail(client, false, "cannot list %s: %s", errand->dir->path,
			    strerror(-errand->error));
		return;
	}
	struct pool pool = { 0 };
	struct array list = { 0 };
	array_for_each(struct trace_file, file, &errand->result) {
		Gputap__Trace *trace = pool_alloc(&pool, 1, sizeof(*trace));
		gputap__trace__init(trace);
		trace->name = file->name;
		trace->bytes = (uint64_t)file->bytes;
		trace->is_open = file->is_open;
		array_add_pointer(&list, trace);
	}
	Gputap__Reply reply = GPUTAP__REPLY__INIT;
	reply.traces = pool_adopt_pointers(&pool, &list, &reply.n_traces);
	client_finish(client, &reply);
	pool_finish(&pool);
}

void traces_list(struct client *client)
{
	errand_start(client, NULL, list_files, send_list);
}

static int read_part(struct errand *errand, const struct trace_dir *dir)
{
	if (errand->fd < 0 && (errand->fd = trace_dir_open_for_reading(dir, errand->name)) < 0)
		return errand->fd;
	ssize_t size =
		read(errand->fd, array_add(&errand->result, FILE_PART_BYTES), FILE_PART_BYTES);
	errand->result.size = (size_t)MAX(size, 0);
	return size < 0 ? -errno : 0;
}

static void send_part(struct errand *errand, struct client *client)
{
	if (errand->error)
		client_fail(client, false, "cannot read the trace \"%.200s\": %s", errand->name,
			    strerror(-errand->error));
	else if (errand->result.size)
		client_send_data(client, errand->result.data, errand->result.size);
	else
		client_finish(client, &(Gputap__Reply)GPUTAP__REPLY__INIT);
}

void traces_fetch(struct client *client)
{
	errand_start(client, client->request->fetch_trace, read_part, send_part);
}

static int remove_file(struct errand *errand, const struct trace_dir *dir)
{
	return trace_dir_remove(dir, errand->name);
}

static void confirm_removal(struct errand *errand, struct client *client)
{
	if (errand->error)
		client_fail(client, false, "cannot remove the trace \"%.200s\": %s", errand->name,
			    strerror(-errand->error));
	else
		client_finish(client, &(Gputap__Reply)GPUTAP__REPLY__INIT);
}

void traces_remove(struct client *client)
{
	errand_start(client, client->request->remove_trace, remove_file, confirm_removal);
}
