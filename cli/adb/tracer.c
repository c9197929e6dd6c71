#include "cli/adb/tracer.h"

#include <inttypes.h>
#include <string.h>
#include <sys/random.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/adb/join.h"

/* Policy lets perfetto write nowhere else. */
#define TRACES "/data/misc/perfetto-traces"

/* traced refuses a longer session. */
#define MAX_DURATION_MS (INT64_C(7) * 24 * 3600 * 1000)

#define SOURCE(name, settings) "data_sources { config { name: \"" name "\" " settings " } } "
#define EVENT(name) "ftrace_events: \"" name "\" "

/*
 * A device passes over a source or an event that it lacks, but refuses a field that it does not
 * know. So all but one are Android 10's. The size is about three hours of a game at 60 fps.
 */
/* clang-format off */
#define CONFIG \
	"duration_ms: %" PRId64 " buffers { size_kb: 16384 } write_into_file: true " \
	"file_write_period_ms: 2000 flush_period_ms: 10000 max_file_size_bytes: 536870912 " \
	SOURCE("android.surfaceflinger.frame", "") \
	SOURCE("android.gpu.memory", "") \
	SOURCE("android.packages_list", "") \
	SOURCE("linux.process_stats", "process_stats_config { scan_all_processes_on_start: true }") \
	SOURCE("android.power", "android_power_config { battery_poll_ms: 1000 " \
		"collect_power_rails: true battery_counters: BATTERY_COUNTER_CURRENT " \
		"battery_counters: BATTERY_COUNTER_CHARGE %s }") \
	SOURCE("linux.ftrace", "ftrace_config { " EVENT("power/gpu_frequency") \
		EVENT("power/gpu_work_period") EVENT("gpu_mem/gpu_mem_total") \
		EVENT("thermal/thermal_temperature") EVENT("thermal/cdev_update") "}")
/* clang-format on */

/*
 * perfetto may not touch a file in our folder, so its streams are pipes or /dev/null.
 *
 * It waits forever for a session that has stopped by itself, at its limit of size or just now at
 * the end of its duration. Ending perfetto frees that session. A real stop takes up to 5 s to flush
 * and 5 s to stop the sources. perfetto catches SIGTERM, and policy forbids us SIGKILL.
 */
#define STOP "timeout -s ALRM 12 perfetto --attach=$key --stop </dev/null >/dev/null 2>&1"

/* The name of a session's file follows. `omissions` has a digit for each of those. */
#define READ_SESSION "read -r key omissions path <"

static const char *session_file(struct adb_device *device, const char *trace_name)
{
	return adb_quote(device, adb_format(device, "./%s.tracer", trace_name));
}

static bool start_session(struct adb_device *device, const char *trace_path, const char *config,
			  struct tracer_omissions omissions, struct problem *problem)
{
	uint64_t key = 0;
	getrandom(&key, sizeof(key), 0);
	const char *file = session_file(device, path_name(trace_path));
	return adb_shell(device, problem,
			 "command -v perfetto >/dev/null || { echo it has no perfetto; exit 1; }; "
			 "key=gputap-%016" PRIx64 "; printf '%%s %d%d %%s\\n' $key %s >%s || exit; "
			 "words=$(printf %%s %s | perfetto --txt -c - -o " TRACES "/$key "
			 "--detach=$key 2>&1) && exit; rm -f " TRACES "/$key %s; "
			 "printf '%%s\\n' \"$words\" | tail -n 1; exit 1",
			 key, omissions.frequency, omissions.total_memory,
			 adb_quote(device, trace_path), file, adb_quote(device, config), file);
}

bool tracer_start(struct adb_device *device, const char *trace_path, int64_t duration_ns,
		  struct tracer_omissions omissions, struct problem *problem)
{
	/* The battery's voltage, which makes watts of its current, came with Android 14. */
	static const char *const newer_fields[] = { "battery_counters: BATTERY_COUNTER_VOLTAGE",
						    "" };
	int64_t duration_ms = duration_ns ? MAX(duration_ns / NS_PER_MS, 1) : MAX_DURATION_MS;
	for (size_t i = 0; i < ARRAY_LEN(newer_fields); i++) {
		const char *config = adb_format(device, CONFIG, MIN(duration_ms, MAX_DURATION_MS),
						newer_fields[i]);
		if (start_session(device, trace_path, config, omissions, problem))
			return true;
	}
	return false;
}

bool tracer_is_running(struct adb_device *device, const char *trace_name)
{
	return adb_shell(device, &(struct problem){ 0 },
			 READ_SESSION "%s && perfetto --is_detached=$key",
			 session_file(device, trace_name));
}

/* The daemon locks a trace while it writes it. Only one perfetto at a time can attach. */
bool tracer_tidy(struct adb_device *device, struct problem *problem)
{
	return adb_shell(device, problem,
			 "for file in ./*.tracer; do "
			 "test -s \"$file\" && " READ_SESSION "\"$file\" || continue; "
			 "test ! -e \"$path\" || flock -n -s 0 <\"$path\" || continue; "
			 "{ flock 0; " STOP "; } <\"$file\"; "
			 "test -e \"$path\" || rm -f " TRACES "/$key \"$file\"; done; true") ||
	       adb_explain(device, problem, "cannot stop Android's tracer");
}

bool tracer_join(struct adb_device *device, const char *trace_name, int64_t until_ns,
		 struct destination *copy, bool *has_frames, struct problem *problem)
{
	const char *file = session_file(device, trace_name);
	if (!adb_shell(device, problem,
		       "test -s %s || exit 0; { flock 0; read -r key omissions path; " STOP
		       "; } <%s; printf %%.2s $omissions; "
		       "test ! -r " TRACES "/$key || cat " TRACES "/$key",
		       file, file))
		return adb_explain(device, problem, "cannot fetch what Android's tracer recorded");
	size_t size = device->output.size;
	if (size < 2)
		return true;

	if (size == 2)
		log_info("%s: Android's tracer left nothing that the shell may read",
			 device->serial);
	array_add(&device->output, WIRE_PADDING);
	const uint8_t *bytes = device->output.data;
	struct join join = { .frequency_until_ns = bytes[0] == '1' ? until_ns : 0,
			     .total_memory_until_ns = bytes[1] == '1' ? until_ns : 0 };
	bool is_joined = join_append(&join, bytes + 2, size - 2, copy, problem);
	*has_frames = join.has_frames;
	return is_joined;
}

void tracer_remove(struct adb_device *device, const char *trace_name)
{
	const char *file = session_file(device, trace_name);
	adb_shell(device, &(struct problem){ 0 },
		  READ_SESSION "%s && { " STOP "; rm -f " TRACES "/$key; }; rm -f %s", file, file);
}
