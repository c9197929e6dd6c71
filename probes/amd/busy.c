/*
 * gpu_busy_percent. Some firmware leaves it at 100, so a long run of 100 is held against the time
 * that the clients spend on the engines, and those stand in once it has proved false.
 */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/parse.h"
#include "probes/amd/amdgpu.h"
#include "probes/linux/drm_drivers.h"
#include "probes/linux/drm_usage.h"
#include "probes/linux/number_list.h"
#include "probes/linux/process.h"
#include "probes/linux/runtime_pm.h"
#include "probes/source.h"

#define SOURCE_NAME "amdgpu busy"
#define BUSY_FILE "gpu_busy_percent"
#define ROCM_PROCESSES "/sys/class/kfd/kfd/proc"

#define DOUBT_PERIOD_NS NS_PER_S
#define STUCK_AFTER_NS (2 * NS_PER_S)
#define STAND_IN_PERIOD_NS (100 * NS_PER_MS)

/* From here on a program may have queues of its own, whose work fdinfo does not count. */
#define FIRST_GFX_WITH_USER_QUEUES GFX(11, 0)

/* Raven and Picasso, where the fault is known, so that one reading of 100 is enough. */
static const uint16_t stuck_chips[] = { 0x15dd, 0x15d8 };

struct busy {
	int fd;
	struct drm_usage_filter filter; /* without engines if the clients could not tell */
	struct drm_scan scan;
	struct drm_usage *usage; /* or NULL */
	int64_t looked_ns;
	int64_t idle_since_ns;
	double client_percent; /* at the last look, or NaN */
	int64_t pid_sum;       /* of the clients then, or -1 before the first look */
	bool is_stuck;
};

static void trust_file(struct busy *busy)
{
	busy->looked_ns = busy->idle_since_ns = clock_now_ns();
	busy->pid_sum = -1;
	busy->is_stuck = false;
}

static int open_busy(struct source *source, const struct source_request *request)
{
	(void)request;
	struct busy *busy = source->data;
	busy->fd = root_open(O_RDONLY, "%s/" BUSY_FILE, source->gpu->identity.device_dir);
	if (busy->fd < 0)
		return busy->fd;
	if (busy->filter.engine_count > 0 && drm_scan_init(&busy->scan, busy->filter.identity) == 0)
		busy->usage = drm_usage_create(&busy->filter);
	trust_file(busy);
	return 0;
}

static void close_busy(struct source *source)
{
	struct busy *busy = source->data;
	close_fd(&busy->fd);
	if (busy->usage)
		drm_scan_finish(&busy->scan);
	drm_usage_destroy(busy->usage);
	busy->usage = NULL;
}

/* ROCm's work adds no engine time. */
static bool rocm_is_in_use(void)
{
	int folder = root_open(O_RDONLY | O_DIRECTORY, ROCM_PROCESSES);
	struct number_list pids;
	number_list_init(&pids, folder);
	bool is_in_use = folder >= 0 ? number_list_next(&pids) >= 0 : folder != -ENOENT;
	close_fd(&folder);
	return is_in_use;
}

/* The busiest class of engines since the last look, or NaN if some work may be uncounted. */
static double look_at_clients(struct busy *busy, int64_t now_ns)
{
	struct drm_usage *usage = busy->usage;
	uint64_t earlier_ns[FDINFO_MAX_ENGINES], busiest_ns = 0;
	memcpy(earlier_ns, usage->busy_ns, sizeof(earlier_ns));
	drm_scan_update(&busy->scan, now_ns);
	drm_usage_update(usage, &busy->scan, now_ns);
	for (size_t i = 0; i < busy->filter.engine_count; i++)
		busiest_ns = MAX(busiest_ns, usage->busy_ns[i] - earlier_ns[i]);

	if (usage->is_incomplete || usage->lacks_busy || !usage->has_seen_busy || rocm_is_in_use())
		return NAN;
	return MIN(100, 100 * (double)busiest_ns / (double)(now_ns - busy->looked_ns));
}

/* A new client's work is not counted yet, and a stream of short-lived ones' never is. */
static bool clients_changed(struct busy *busy)
{
	int64_t earlier_sum = busy->pid_sum;
	busy->pid_sum = 0;
	for (size_t i = 0; i < busy->usage->process_count; i++)
		busy->pid_sum += busy->usage->processes[i].pid;
	return busy->pid_sum != earlier_sum;
}

static void take_full_load(struct busy *busy, struct sample *sample)
{
	int64_t now_ns = clock_now_ns();
	if (now_ns - busy->looked_ns >= (busy->is_stuck ? STAND_IN_PERIOD_NS : DOUBT_PERIOD_NS)) {
		busy->client_percent = look_at_clients(busy, now_ns);
		busy->looked_ns = now_ns;
		if (clients_changed(busy) || busy->client_percent != 0)
			busy->idle_since_ns = now_ns;
	}

	if (busy->is_stuck) {
		sample->values[0].level = busy->client_percent;
		sample->gap_reason = BUSY_FILE " is stuck at 100, and some work cannot be seen";
	} else if (busy->looked_ns - busy->idle_since_ns >= STUCK_AFTER_NS) {
		busy->is_stuck = true;
		sample->gap_reason =
			BUSY_FILE " stays at 100 with no work, so the clients' time is used";
	} else {
		sample->values[0].level = 100;
	}
}

static int read_busy(struct source *source, const struct source_request *request,
		     struct sample *sample)
{
	(void)request;
	struct busy *busy = source->data;
	char text[32];
	int64_t percent;
	ssize_t length = reread_text(busy->fd, text, sizeof(text));
	if (amdgpu_is_temporary(length)) {
		sample->gap_reason = AMDGPU_IS_BUSY;
		return 0;
	}
	if (length < 0 || !parse_integer(text, &percent) || percent > 100)
		return (int)MIN(length, 0);

	if (percent == 100 && busy->usage) {
		take_full_load(busy, sample);
	} else {
		trust_file(busy);
		sample->values[0].level = (double)percent;
	}
	return 0;
}

static const struct source_ops busy_ops = {
	.open = open_busy,
	.read = read_busy,
	.close = close_busy,
	.destroy = source_free_data,
};

static bool is_known_to_stick(const struct gpu *gpu)
{
	for (size_t i = 0; i < ARRAY_LEN(stuck_chips); i++) {
		if (stuck_chips[i] == gpu->identity.pci_device)
			return true;
	}
	return false;
}

static bool file_is_sound(struct gpu *gpu)
{
	char path[2 * ROOT_PATH_MAX], text[32];
	format_into(path, sizeof(path), "%s/" BUSY_FILE, gpu->identity.device_dir);
	if (!root_exists("%s", path))
		return false;
	ssize_t length = gpu_is_suspended(gpu) ? -EBUSY : root_read(text, sizeof(text), "%s", path);
	if (length < 0 && !amdgpu_is_temporary(length)) {
		gpu_add_file_obstacle(gpu, SOURCE_NAME, path, (int)length);
		return false;
	}

	int64_t percent;
	if (length < 0 || !parse_integer(text, &percent) || percent < 100 ||
	    (percent == 100 && !is_known_to_stick(gpu)))
		return true;
	gpu_add_obstacle(gpu, SOURCE_NAME, NULL, BUSY_FILE " reads %lld, %s, and is not used",
			 (long long)percent,
			 percent == 100 ? "as it may on this chip when idle" : "which cannot be");
	return false;
}

void amdgpu_attach_busy(struct gpu *gpu)
{
	static const struct counter_spec counters[] = {
		{ NAME_BUSY, AMDGPU_BUSY_DESCRIPTION, UNIT_PERCENT, GROUP_SYSTEM, "busy",
		  COUNTER_DEFAULT },
	};
	if (!file_is_sound(gpu))
		return;

	struct busy *busy = xcalloc(1, sizeof(*busy));
	if (amdgpu_gfx_version(&gpu->identity) < FIRST_GFX_WITH_USER_QUEUES &&
	    process_all_are_readable())
		drm_usage_filter_init(&busy->filter, drm_driver_find("amdgpu"), &gpu->identity);

	struct source *source = source_create(gpu, SOURCE_NAME, &busy_ops, busy);
	source->power = SOURCE_WAKES_ON_READ;
	source->min_period_ns = AMDGPU_FIRMWARE_PERIOD_NS;
	source->is_slow = true;
	source_add_input(source, "busy",
			 (struct source_input){ INPUT_LEVEL, .signals_work = true });
	source_add_counters(source, counters, ARRAY_LEN(counters));
}
