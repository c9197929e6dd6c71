/* The frames that --app leaves in our folder on the device, as TRACE.frames. */
#include <stdlib.h>

#include "base/log.h"
#include "cli/adb/adb.h"
#include "cli/adb/device.h"
#include "cli/adb/merge.h"
#include "cli/offline/input.h"

static int merge_into(const char *path, const struct array *frames)
{
	struct run *run = input_read(path, &(struct read_request){ 0 });
	if (!run)
		return EXIT_FAILURE;
	int status = merge_frames(path, frames, run->origin_ns, run->last_ns);
	run_destroy(run);
	return status;
}

int adb_add_frames(const struct call *call, const char *trace_name, const char *path)
{
	struct adb_device *device = adb_device(call);
	const char *name = adb_quote(device, trace_name);
	if (!adb_shell(device, "test -e %s.frames || exit 0; cat ./%s.frames", name, name))
		return adb_complain(device, "cannot fetch the app's frames");
	if (device->tool.output.size > 0)
		return merge_into(path, &device->tool.output);
	if (call_option(call, "app"))
		log_info("%s drew no frame through the layer, which sees OpenGL ES and not Vulkan",
			 call_option(call, "app"));
	return EXIT_SUCCESS;
}

void adb_remove_frames(const struct call *call, const char *trace_name)
{
	struct adb_device *device = adb_device(call);
	adb_shell(device, "rm -f ./%s.frames", adb_quote(device, trace_name));
}
