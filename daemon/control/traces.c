#include "daemon/control/traces.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/pool.h"
#include "daemon/control/disk_request.h"

#define FILE_PART_BYTES ((size_t)128 * 1024)

static int list_files(struct disk_request *disk_request, const struct trace_dir *dir)
{
	return trace_dir_list(dir, &disk_request->result);
}

static void send_list(struct disk_request *disk_request, struct client *client)
{
	if (disk_request->error) {
		client_fail(client, false, "cannot list %s: %s", disk_request->dir->path,
			    strerror(-disk_request->error));
		return;
	}
	struct pool pool = { 0 };
	struct array list = { 0 };
	array_for_each(struct trace_file, file, &disk_request->result) {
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
	disk_request_start(client, NULL, list_files, send_list);
}

static int read_part(struct disk_request *disk_request, const struct trace_dir *dir)
{
	if (disk_request->fd < 0 &&
	    (disk_request->fd = trace_dir_open_for_reading(dir, disk_request->name)) < 0)
		return disk_request->fd;
	ssize_t size = read(disk_request->fd, array_add(&disk_request->result, FILE_PART_BYTES),
			    FILE_PART_BYTES);
	disk_request->result.size = (size_t)MAX(size, 0);
	return size < 0 ? -errno : 0;
}

static void send_part(struct disk_request *disk_request, struct client *client)
{
	if (disk_request->error)
		client_fail(client, false, "cannot read the trace \"%.200s\": %s",
			    disk_request->name, strerror(-disk_request->error));
	else if (disk_request->result.size)
		client_send_data(client, disk_request->result.data, disk_request->result.size);
	else
		client_finish(client, &(Gputap__Reply)GPUTAP__REPLY__INIT);
}

void traces_fetch(struct client *client)
{
	disk_request_start(client, client->request->fetch_trace, read_part, send_part);
}

static int remove_file(struct disk_request *disk_request, const struct trace_dir *dir)
{
	return trace_dir_remove(dir, disk_request->name);
}

static void confirm_removal(struct disk_request *disk_request, struct client *client)
{
	if (disk_request->error)
		client_fail(client, false, "cannot remove the trace \"%.200s\": %s",
			    disk_request->name, strerror(-disk_request->error));
	else
		client_finish(client, &(Gputap__Reply)GPUTAP__REPLY__INIT);
}

void traces_remove(struct client *client)
{
	disk_request_start(client, client->request->remove_trace, remove_file, confirm_removal);
}
