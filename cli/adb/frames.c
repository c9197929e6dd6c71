#include "cli/adb/frames.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/adb/device.h"
#include "cli/adb/merge.h"
#include "cli/offline/input.h"

bool adb_add_frames(const struct call *call, const char *trace_name, struct destination *copy,
		    struct problem *problem)
{
	struct adb_device *device = adb_device(call, problem);
	const char *name = adb_quote(device, trace_name);
	if (!adb_shell(device, problem, "test -e %s.frames || exit 0; cat ./%s.frames", name, name))
		return adb_explain(device, problem, "cannot fetch the app's frames");
	if (device->tool.output.size == 0)
		return true;
	if (!destination_restore(copy, problem))
		return false;

	const char *path = copy->written_path;
	struct run *run = input_read(path, &(struct read_request){ 0 });
	int error = run ? merge_frames(path, &device->tool.output, run->origin_ns, run->last_ns)
			: -EBADMSG;
	run_destroy(run);
	copy->bytes = lseek(copy->fd, 0, SEEK_END);
	return !error || problem_set(problem, false, "cannot add the app's frames to %s: %s", path,
				     strerror(-error));
}

void adb_remove_frames(const struct call *call, const char *trace_name)
{
	struct problem ignored;
	struct adb_device *device = adb_device(call, &ignored);
	adb_shell(device, &ignored, "rm -f ./%s.frames", adb_quote(device, trace_name));
}
