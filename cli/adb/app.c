#include "cli/adb/app.h"

#include <ctype.h>
#include <string.h>

#include "base/android.h"
#include "base/log.h"
#include "base/parse.h"
#include "cli/adb/changes.h"
#include "probes/app/transport/protocol.h"
#include "probes/app/vulkan/names.h"

#define GLES_LAYER "libgputap-layer-android.so"
#define VULKAN_LIBRARY "libVkLayer_gputap.so"
#define FRAMES_FILE "gputap.frames"
#define PASSES_FILE FRAMES_FILE PASSES_FILE_SUFFIX
#define MAX_PACKAGE_BYTES 255

/* Android 10. The layers' thread-local variables would crash an app on an older one. */
#define MIN_API_LEVEL 29

#define CLEAR_VULKAN_SETTING "settings delete global gpu_debug_layers"

static const struct {
	const char *abi, *machine;
} machines[] = {
	{ "arm64-v8a", "aarch64" },
	{ "armeabi-v7a", "armv7l" },
	{ "armeabi", "armv7l" },
	{ "x86_64", "x86_64" },
};

bool is_package_name(const char *text)
{
	size_t length = strspn(text, PACKAGE_LETTERS);
	return isalpha((unsigned char)text[0]) && !text[length] && length <= MAX_PACKAGE_BYTES;
}

/* Without --user this would be user 0, which on Automotive never has the screen. */
static const char *as_app(struct adb_device *device, const struct adb_app *app, const char *script)
{
	return adb_format(device, "run-as %s --user %s sh -c %s", app->package, app->user,
			  adb_quote(device, script));
}

static bool ask_number(struct adb_device *device, const char *command, int64_t *number,
		       struct problem *problem)
{
	if (!adb_shell(device, problem, "%s", command))
		return adb_explain(device, problem, "`%s` failed", command);
	return parse_integer(adb_text(device), number) ||
	       problem_set(problem, false, "%s: `%s` gave no number", device->serial, command);
}

/* An app with no native code has the ABI "null", and runs in the device's first. */
static const char *machine_of_app(struct adb_device *device, const char *package)
{
	adb_shell(device, &(struct problem){ 0 },
		  "{ dumpsys package %s | sed -n 's/.*primaryCpuAbi=//p' | grep -v null; "
		  "getprop ro.product.cpu.abi; } | head -n 1",
		  package);
	for (size_t i = 0; i < ARRAY_LEN(machines); i++) {
		if (strcmp(adb_text(device), machines[i].abi) == 0)
			return machines[i].machine;
	}
	return NULL;
}

bool app_examine(struct adb_device *device, struct adb_app *app, struct problem *problem)
{
	int64_t user = 0, api_level = 0;
	if (!ask_number(device, "am get-current-user", &user, problem) ||
	    !ask_number(device, "getprop ro.build.version.sdk", &api_level, problem))
		return false;
	app->user = adb_format(device, "%d", (int)user);
	if (!adb_shell(device, problem, "dumpsys package %s | grep -F 'Package [%s]'", app->package,
		       app->package))
		return problem_set(problem, false,
				   "%s has no app %s; see `adb shell pm list packages`",
				   device->serial, app->package);

	const char *obstacle = NULL;
	if (!adb_shell(device, problem, "%s", as_app(device, app, "true")))
		obstacle = adb_format(device, "%s", problem->text);
	else if (api_level < MIN_API_LEVEL)
		obstacle = "they need Android 10";
	else if (!(app->machine = machine_of_app(device, app->package)))
		obstacle = "there are none for its ABI";
	app->takes_layers = !obstacle;
	if (obstacle && app->wants_passes)
		return problem_set(problem, false,
				   "--passes needs the layers, and %s takes none: %s", app->package,
				   obstacle);
	if (obstacle)
		log_info("%s takes no layers (%s), so its frames are the display's, with no GPU "
			 "time",
			 app->package, obstacle);
	return true;
}

static bool push_layer(struct adb_device *device, const char *machine, const char *name,
		       struct problem *problem)
{
	const char *path = adb_find_product(device, machine, name);
	if (!path)
		return problem_set(
			problem, false,
			"--app needs %s for %s, which `make device DEVICE_ARCH=%s` builds", name,
			machine, machine);
	return adb_push(device, path, name, problem) ||
	       adb_explain(device, problem, "cannot push %s", name);
}

bool app_prepare(struct adb_device *device, const struct adb_app *app, struct problem *problem)
{
	return push_layer(device, app->machine, GLES_LAYER, problem) &&
	       push_layer(device, app->machine, VULKAN_LIBRARY, problem);
}

/* Files pass through pipes, as the app may not open ours. A loader never finds half of one. */
static const char *copy_to_app(struct adb_device *device, const struct adb_app *app,
			       const char *name)
{
	const char *receive = adb_format(
		device,
		"rm -f gputap.new; cat >gputap.new && chmod 500 gputap.new && mv -f gputap.new %s",
		name);
	return adb_format(device, "cat %s | %s", name, as_app(device, app, receive));
}

/*
 * Android looks for layers in a debuggable app's own folder, and they measure for as long as the
 * file of frames is there. The Vulkan library is never removed: a process that started with it
 * could create no further instance without it.
 */
static bool place_files(struct adb_device *device, const struct adb_app *app,
			const char *trace_name, struct problem *problem)
{
	const char *request = app->wants_passes ? ": >" PASSES_FILE " && : >" FRAMES_FILE
						: "rm -f " PASSES_FILE " && : >" FRAMES_FILE;
	const char *place =
		adb_format(device, "%s && %s && %s", copy_to_app(device, app, GLES_LAYER),
			   copy_to_app(device, app, VULKAN_LIBRARY), as_app(device, app, request));
	/*
	 * The layers write four times a second, so the pause lets the last frames arrive. Losing
	 * the device while undoing runs this again, so the frames must outlast it.
	 */
	const char *collect = adb_format(
		device, "if %s; then sleep 0.5; %s | cat >./%s.frames; fi && %s",
		as_app(device, app, "test -e " FRAMES_FILE),
		as_app(device, app, "cat " FRAMES_FILE), adb_quote(device, trace_name),
		as_app(device, app, "rm -f " FRAMES_FILE " " PASSES_FILE " " GLES_LAYER));
	return changes_make(device, place, collect, problem);
}

static const char *command_to_set(struct adb_device *device, const char *name, const char *value)
{
	return value ? adb_format(device, "settings put global %s %s", name,
				  adb_quote(device, value))
		     : adb_format(device, "settings delete global %s", name);
}

static bool change_setting(struct adb_device *device, const char *name, const char *value,
			   struct problem *problem)
{
	if (!adb_shell(device, problem, "settings get global %s", name))
		return false;
	const char *before = adb_text(device);
	const char *undo = command_to_set(device, name, strcmp(before, "null") ? before : NULL);
	return changes_make(device, command_to_set(device, name, value), undo, problem);
}

/*
 * An app gets no Vulkan while this setting names a layer that it lacks, as after its data is
 * cleared. The setting outlasts a reboot, and whatever could remove it does not. But a process
 * reads it only as it starts, so the device removes it at the app's first frame, or after a minute.
 */
static bool enable_vulkan_layer(struct adb_device *device, const struct adb_app *app,
				struct problem *problem)
{
	const char *wait_for_frame = adb_format(
		device, "tries=120; while [ $((tries -= 1)) -gt 0 ] && %s; do sleep 0.5; done",
		as_app(device, app, "test -e " FRAMES_FILE " && test ! -s " FRAMES_FILE));
	return (app->may_restart ||
		changes_schedule(device, wait_for_frame, CLEAR_VULKAN_SETTING, problem)) &&
	       changes_make(device, command_to_set(device, "gpu_debug_layers", VULKAN_LAYER_NAME),
			    CLEAR_VULKAN_SETTING, problem);
}

/* The Vulkan setting is empty while the others change, so that no app is given another's layer. */
static bool enable_layers(struct adb_device *device, const struct adb_app *app,
			  struct problem *problem)
{
	return change_setting(device, "gpu_debug_layers", NULL, problem) &&
	       change_setting(device, "gpu_debug_app", app->package, problem) &&
	       change_setting(device, "gpu_debug_layers_gles", GLES_LAYER, problem) &&
	       change_setting(device, "enable_gpu_debug_layers", "1", problem) &&
	       enable_vulkan_layer(device, app, problem);
}

/*
 * Of several launcher activities, resolve-activity would give the system's chooser. LeakCanary adds
 * one to debug builds. An app for television has another category.
 */
static const char *find_launcher(struct adb_device *device, const struct adb_app *app,
				 struct problem *problem)
{
	if (!adb_shell(device, problem,
		       "for category in LAUNCHER LEANBACK_LAUNCHER; do "
		       "cmd package query-activities --components --user %s "
		       "-a android.intent.action.MAIN -c android.intent.category.$category %s; "
		       "done | grep '^%s/' | grep -v '[/.]leakcanary[.]' | head -n 1",
		       app->user, app->package, app->package))
		return NULL;
	const char *activity = adb_text(device);
	if (activity[0])
		return adb_format(device, "%s", activity);
	problem_set(problem, false, "it has no launcher activity");
	return NULL;
}

/* `am start` can print an error and exit with 0. */
static bool launch(struct adb_device *device, const struct adb_app *app, const char *activity,
		   struct problem *problem)
{
	return adb_shell(device, problem,
			 "words=$(am start --user %s -a android.intent.action.MAIN "
			 "-c android.intent.category.LAUNCHER -n %s 2>&1); status=$?; "
			 "printf '%%s\\n' \"$words\" | grep -E '^Error|Exception' && exit 1; "
			 "exit $status",
			 app->user, adb_quote(device, activity));
}

/* The app is stopped first, since it may still have the layers of an earlier recording. */
bool app_start(struct adb_device *device, const struct adb_app *app, const char *trace_name,
	       struct problem *problem)
{
	if (!adb_shell(device, problem, "am force-stop --user %s %s", app->user, app->package) ||
	    !place_files(device, app, trace_name, problem) || !enable_layers(device, app, problem))
		return adb_explain(device, problem, "cannot set up the layers for %s",
				   app->package);

	const char *activity = find_launcher(device, app, problem);
	if (activity && launch(device, app, activity, problem))
		log_info("restarted %s with the layers", activity);
	else
		log_info("start %s yourself, within a minute: %s", app->package, problem->text);
	return true;
}
