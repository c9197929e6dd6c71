#include "daemon/control/traces.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/pool.h"
#include "daemon/control/disk_request.h"

#define FILE_PART_BYTES ((size_t)128 * 1024)

static void set_stamp(struct disk_request *request, const struct stat *status)
{
	request->stamp.device = status->st_dev;
	request->stamp.inode = status->st_ino;
}

static int list_files(struct disk_request *request)
{
	trace_dir_restore(request->dir);
	struct stat status;
	if (stat(request->dir->path, &status) == 0)
		set_stamp(request, &status);
	return trace_dir_list(request->dir, &request->result);
}

static void send_list(struct disk_request *request, struct control_client *client)
{
	if (request->error) {
		client_fail(client, false, "cannot list %s: %s", request->dir->path,
			    strerror(-request->error));
		return;
	}
	struct pool pool = { 0 };
	struct array list = { 0 };
	array_for_each(struct trace_file, file, &request->result) {
		Gputap__Trace *trace = pool_alloc(&pool, 1, sizeof(*trace));
		gputap__trace__init(trace);
		trace->name = file->name;
		trace->bytes = (uint64_t)file->bytes;
		trace->is_open = file->is_open;
		array_add_pointer(&list, trace);
	}
	Gputap__Reply reply = GPUTAP__REPLY__INIT;
	reply.traces = pool_adopt_pointers(&pool, &list, &reply.n_traces);
	reply.folder = request->stamp.inode ? &request->stamp : NULL;
	client_finish(client, &reply);
	pool_finish(&pool);
}

void traces_list(struct control_client *client)
{
	static const struct disk_task task = { .work = list_files, .answer = send_list };
	disk_request_start(client, &task, NULL);
}

static int read_part(struct disk_request *request)
{
	const Gputap__Request *asked = request->message;
	if (request->fd < 0 &&
	    (request->fd = trace_dir_open_for_reading(request->dir, asked->fetch_trace)) < 0)
		return request->fd;
	ssize_t size =
		read(request->fd, array_add(&request->result, FILE_PART_BYTES), FILE_PART_BYTES);
	struct stat status;
	if (size < 0 || fstat(request->fd, &status) < 0)
		return -errno;
	request->result.size = (size_t)size;
	set_stamp(request, &status);
	SET_OPTIONAL(&request->stamp, bytes, (uint64_t)lseek(request->fd, 0, SEEK_CUR));
	return 0;
}

static void send_part(struct disk_request *request, struct control_client *client)
{
	Gputap__Reply last = GPUTAP__REPLY__INIT;
	last.fetched = &request->stamp;
	if (request->error)
		client_fail(client, false, "cannot read the trace \"%.200s\": %s",
			    client->request->fetch_trace, strerror(-request->error));
	else if (request->result.size)
		client_send_data(client, request->result.data, request->result.size);
	else
		client_finish(client, &last);
}

void traces_fetch(struct control_client *client)
{
	static const struct disk_task task = { .work = read_part, .answer = send_part };
	disk_request_start(client, &task, &client->request->base);
}

/* A client that has put its copy in the trace's own place would otherwise lose both. */
static int remove_file(struct disk_request *request)
{
	const Gputap__Request *asked = request->message;
	const Gputap__FileStamp *fetched = asked->fetched;
	struct trace_file file;
	int error = trace_dir_look_up(request->dir, asked->remove_trace, &file);
	if (error)
		return error;
	if (!fetched || fetched->device != file.device || fetched->inode != file.inode ||
	    fetched->bytes != (uint64_t)file.bytes)
		return -ESTALE;
	return trace_dir_remove(request->dir, file.name);
}

static void confirm_removal(struct disk_request *request, struct control_client *client)
{
	if (request->error)
		client_fail(client, false, "cannot remove the trace \"%.200s\": %s",
			    client->request->remove_trace,
			    request->error == -ESTALE ? "it is not the file that was fetched"
						      : strerror(-request->error));
	else
		client_finish(client, &(Gputap__Reply)GPUTAP__REPLY__INIT);
}

void traces_remove(struct control_client *client)
{
	static const struct disk_task task = { .work = remove_file, .answer = confirm_removal };
	disk_request_start(client, &task, &client->request->base);
}
