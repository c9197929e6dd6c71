#include "cli/adb/parts.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/adb/merge.h"
#include "cli/adb/tracer.h"
#include "cli/offline/input.h"
#include "protos/framing.h"

#define PIECE_BYTES ((size_t)128 << 20)
#define MAX_FRAMES_BYTES ((size_t)1024 << 20) /* twice what the layers write */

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

/* The times that the daemon's half covers. */
struct extent {
	int64_t begin_ns, end_ns;
	bool is_cut_short;
};

/* What went to a pipe cannot be read again, and is taken to cover all. */
static struct extent read_extent(const struct destination *copy)
{
	const char *path = copy->written_path;
	struct run *run =
		path[0] && copy->bytes ? input_read(path, &(struct read_request){ 0 }) : NULL;
	struct extent extent = { .is_cut_short = path[0] };
	if (run)
		extent = (struct extent){ run->origin_ns, run->last_ns, !run->recorder.finished };
	run_destroy(run);
	return extent;
}

/* In pieces, since the file may be larger than one answer of adb may be. */
static bool fetch_layer_frames(struct adb_device *device, const char *trace_name,
			       struct array *frames, struct problem *problem)
{
	const char *name = adb_quote(device, trace_name);
	const struct array *piece = &device->tool.output;
	do {
		const char *skip = adb_format(device, "head -c %zu >/dev/null && ", frames->size);
		if (!adb_shell(device, problem,
			       "test -e %s.frames || exit 0; { %shead -c %zu; } <./%s.frames", name,
			       frames->size ? skip : "", PIECE_BYTES, name))
			return adb_explain(device, problem, "cannot fetch the app's frames");
		if (piece->size)
			array_append(frames, piece->data, piece->size);
	} while (piece->size == PIECE_BYTES && frames->size < MAX_FRAMES_BYTES);
	return true;
}

static bool add_layer_frames(struct adb_device *device, const char *trace_name,
			     struct extent extent, struct destination *copy,
			     struct problem *problem)
{
	const char *path = copy->written_path;
	struct array frames = { 0 };
	bool is_fetched = fetch_layer_frames(device, trace_name, &frames, problem);
	int error = 0;
	if (is_fetched && frames.size) {
		error = merge_frames(path, &frames, extent.begin_ns, extent.end_ns);
		copy->bytes = lseek(copy->fd, 0, SEEK_END);
	}
	array_finish(&frames);
	if (error)
		problem_set(problem, false, "cannot add the app's frames to %s: %s", path,
			    strerror(-error));
	return is_fetched && !error;
}

bool parts_add(struct adb_device *device, const char *trace_name, struct destination *copy,
	       struct parts_found *found, struct problem *problem)
{
	*found = (struct parts_found){ 0 };
	if (!prepare_copy(copy, problem))
		return false;
	struct extent extent = read_extent(copy);
	found->is_cut_short = extent.is_cut_short;
	off_t bytes_before = copy->bytes;
	if (!add_layer_frames(device, trace_name, extent, copy, problem))
		return false;
	found->has_layer_frames = copy->bytes > bytes_before;
	int64_t until_ns = extent.is_cut_short ? extent.end_ns : INT64_MAX;
	return tracer_join(device, trace_name, until_ns, copy, &found->has_tracer_frames, problem);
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
