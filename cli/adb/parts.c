#include "cli/adb/parts.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/adb/layer_frames.h"
#include "cli/adb/tracer.h"
#include "cli/offline/input.h"
#include "protos/framing.h"

/* A device that lost power may have left half a packet, which would hide all that follows it. */
static int cut_torn_packet(int fd)
{
	struct stat status;
	if (fstat(fd, &status) < 0)
		return -errno;
	for (off_t whole_bytes = 0;;) {
		uint8_t head[PACKET_HEAD_MAX];
		ssize_t count = pread(fd, head, sizeof(head), whole_bytes);
		if (count < 0)
			return -errno;
		uint64_t body_size;
		off_t head_size = (off_t)packet_head_read(head, (size_t)count, &body_size);
		if (!head_size || body_size > (uint64_t)(status.st_size - whole_bytes - head_size))
			return ftruncate(fd, whole_bytes) < 0 ? -errno : 0;
		whole_bytes += head_size + (off_t)body_size;
	}
}

static bool prepare_copy(struct destination *copy, struct problem *problem)
{
	if (!copy->written_path[0])
		return true;
	if (!destination_restore(copy, problem))
		return false;
	int error = cut_torn_packet(copy->fd);
	copy->bytes = lseek(copy->fd, 0, SEEK_END);
	return !error ||
	       problem_set(problem, false, "cannot add to %s: %s", copy->path, strerror(-error));
}

bool parts_add(struct adb_device *device, const char *trace_name, struct destination *copy,
	       struct parts_found *found, struct problem *problem)
{
	if (!prepare_copy(copy, problem))
		return false;
	/* What went to a pipe cannot be read again, and is taken to be whole. */
	const char *path = copy->written_path;
	struct run *run =
		path[0] && copy->bytes ? input_read(path, &(struct read_request){ 0 }) : NULL;
	int64_t begin_ns = run ? run->origin_ns : 0, end_ns = run ? run->last_ns : 0;
	*found = (struct parts_found){ .is_cut_short = run ? !run->recorder.finished : path[0] };
	run_destroy(run);

	const char *frames = adb_quote(device, adb_format(device, "./%s.frames", trace_name));
	if (!adb_shell(device, problem, "test ! -e %s || cat %s", frames, frames))
		return adb_explain(device, problem, "cannot fetch the app's frames");
	off_t bytes_before = copy->bytes;
	if (device->output.size &&
	    !layer_frames_append(&device->output, begin_ns, end_ns, copy, problem))
		return false;
	found->has_layer_frames = copy->bytes > bytes_before;
	return tracer_join(device, trace_name, found->is_cut_short ? end_ns : INT64_MAX, copy,
			   &found->has_tracer_frames, problem);
}

bool adb_add_parts(const struct call *call, const char *trace_name, struct destination *copy,
		   struct problem *problem)
{
	return parts_add(adb_device(call, problem), trace_name, copy, &(struct parts_found){ 0 },
			 problem);
}

void adb_remove_parts(const struct call *call, const char *trace_name)
{
	struct problem ignored;
	struct adb_device *device = adb_device(call, &ignored);
	adb_shell(device, &ignored, "rm -f ./%s.frames", adb_quote(device, trace_name));
	tracer_remove(device, trace_name);
}
