#include "cli/adb/app.h"

#include <ctype.h>
#include <string.h>

#include "base/log.h"
#include "cli/adb/changes.h"

#define LAYER "libgputap-layer-android.so"
#define FRAMES_FILE "gputap.frames"
#define MAX_PACKAGE_BYTES 255

static const struct {
	const char *abi;
	const char *machine;
} machines[] = {
	{ "arm64-v8a", "aarch64" },
	{ "armeabi-v7a", "armv7l" },
	{ "x86_64", "x86_64" },
	{ "x86", "i686" },
};

bool is_package_name(const char *text)
{
	size_t length = 0;
	while (isalnum((unsigned char)text[length]) || text[length] == '.' || text[length] == '_')
		length++;
	return isalpha((unsigned char)text[0]) && !text[length] && length <= MAX_PACKAGE_BYTES;
}

/* An app with no native code has the ABI "null", and runs in the device's first. */
static const char *machine_of_app(struct adb_device *device, const char *package,
				  struct problem *problem)
{
	adb_shell(device, problem,
		  "{ dumpsys package %s | sed -n 's/.*primaryCpuAbi=//p' | grep -v null; "
		  "getprop ro.product.cpu.abi; } | head -n 1",
		  package);
	for (size_t i = 0; i < ARRAY_LEN(machines); i++) {
		if (strcmp(adb_tool_text(&device->tool), machines[i].abi) == 0)
			return machines[i].machine;
	}
	return device->machine;
}

bool app_prepare(struct adb_device *device, const char *package, struct problem *problem)
{
	if (!adb_shell(device, problem, "run-as %s true", package))
		return adb_explain(device, problem,
				   "--app needs an app that is installed and debuggable");

	const char *machine = machine_of_app(device, package, problem);
	const char *layer = adb_find_product(device, machine, LAYER);
	if (!layer)
		return problem_set(
			problem, false,
			"--app needs the layer for %s, which takes Android's NDK to build: "
			"`make ndk-layer NDK=FOLDER DEVICE_ARCH=%s`",
			machine, machine);
	return adb_push(device, layer, LAYER, problem) ||
	       adb_explain(device, problem, "cannot push the layer");
}

static bool change_setting(struct adb_device *device, const char *name, const char *value,
			   struct problem *problem)
{
	if (!adb_shell(device, problem, "settings get global %s", name))
		return false;
	const char *before = adb_tool_text(&device->tool);
	const char *undo = strcmp(before, "null") == 0
				   ? adb_format(device, "settings delete global %s", name)
				   : adb_format(device, "settings put global %s %s", name,
						adb_quote(device, before));
	return changes_make(device, adb_format(device, "settings put global %s %s", name, value),
			    undo, problem);
}

/*
 * Android looks for layers in a debuggable app's own folder, and the layer measures for as long as
 * its file of frames is there. Both pass through pipes, as the app may not open our files.
 */
static bool place_files(struct adb_device *device, const char *package, const char *trace_name,
			struct problem *problem)
{
	const char *place =
		adb_format(device,
			   "cat " LAYER " | run-as %s sh -c 'rm -f " LAYER "; cat >" LAYER
			   " && chmod 500 " LAYER " && : >" FRAMES_FILE "'",
			   package);
	/* Losing the device while undoing runs this again, so the frames must outlast it. */
	const char *collect = adb_format(device,
					 "if run-as %s sh -c 'test -e " FRAMES_FILE "'; then "
					 "run-as %s cat " FRAMES_FILE " | cat >%s.frames; fi && "
					 "run-as %s rm -f " FRAMES_FILE " " LAYER,
					 package, package, adb_quote(device, trace_name), package);
	return changes_make(device, place, collect, problem);
}

/* Layers are loaded only when an app starts. */
static bool restart(struct adb_device *device, const char *package, struct problem *problem)
{
	return adb_shell(device, problem,
			 "am force-stop %s && activity=$(cmd package resolve-activity --brief "
			 "-c android.intent.category.LAUNCHER %s | grep /) && "
			 "am start -n \"$activity\"",
			 package, package);
}

bool app_start(struct adb_device *device, const char *package, const char *trace_name,
	       struct problem *problem)
{
	if (!place_files(device, package, trace_name, problem) ||
	    !change_setting(device, "gpu_debug_app", package, problem) ||
	    !change_setting(device, "gpu_debug_layers_gles", LAYER, problem) ||
	    !change_setting(device, "enable_gpu_debug_layers", "1", problem))
		return adb_explain(device, problem, "cannot set up the layer for %s", package);

	if (restart(device, package, problem))
		log_info("restarted %s with the layer", package);
	else
		log_info("start %s now: it has no launcher activity that would start", package);
	return true;
}
