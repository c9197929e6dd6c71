/*
 * gpu_busy_percent. Some firmware leaves it at 100, so a reading of 100 is checked against the time
 * that the clients spend on the engines. While they contradict it there is a gap, and once they
 * have done so for long enough, their time is used instead.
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
#include "probes/offer.h"

#define SOURCE_NAME "amdgpu busy"
#define BUSY_FILE "gpu_busy_percent"
#define ROCM_PROCESSES "/sys/class/kfd/kfd/proc"

#define TRUSTED_CHECK_PERIOD_NS NS_PER_S
#define CHECK_PERIOD_NS (100 * NS_PER_MS)
#define STUCK_AFTER_NS (2 * NS_PER_S)
/* A GPU that is always busy has at least this much time on all of its engines together. */
#define FULL_LOAD_PERCENT 75

/* From RDNA3 on, a program may have queues of its own, whose work fdinfo does not count. */
#define FIRST_GFX_WITH_USER_QUEUES GFX(11, 0)

/* Raven and Picasso, where the fault is known, so that one reading of 100 is enough. */
static const uint16_t stuck_chips[] = { 0x15dd, 0x15d8 };

enum busy_state {
	BUSY_TRUSTED, /* the file has moved, or the clients bear it out or cannot tell */
	BUSY_DOUBTED,
	BUSY_STUCK,
};

struct busy {
	int fd;
	struct drm_usage_filter filter; /* without engines if the clients could not tell */
	struct drm_scan scan;
	struct drm_usage *usage; /* or NULL */
	enum busy_state state;
	int64_t checked_ns;
	int64_t doubted_since_ns;
	/* At the last check, or NaN if some work may be uncounted. */
	double busiest_percent, total_percent;
	int64_t pid_sum; /* of the clients then, or -1 before the first check */
};

static void restart_checks(struct busy *busy, enum busy_state state)
{
	busy->checked_ns = busy->doubted_since_ns = clock_now_ns();
	busy->pid_sum = -1;
	busy->state = state;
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
	restart_checks(busy, BUSY_DOUBTED);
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

/* Finds the engines' load since the last check. Returns whether the same clients are there. */
static bool measure_clients(struct busy *busy, int64_t now_ns)
{
	struct drm_usage *usage = busy->usage;
	uint64_t earlier_ns[FDINFO_MAX_ENGINES], busiest_ns = 0, total_ns = 0;
	memcpy(earlier_ns, usage->busy_ns, sizeof(earlier_ns));
	drm_scan_update(&busy->scan, now_ns);
	drm_usage_update(usage, &busy->scan, now_ns);
	for (size_t i = 0; i < busy->filter.engine_count; i++) {
		busiest_ns = MAX(busiest_ns, usage->busy_ns[i] - earlier_ns[i]);
		total_ns += usage->busy_ns[i] - earlier_ns[i];
	}

	double percent_per_ns = 100 / (double)MAX(now_ns - busy->checked_ns, 1);
	busy->checked_ns = now_ns;
	busy->busiest_percent = MIN((double)busiest_ns * percent_per_ns, 100);
	busy->total_percent = (double)total_ns * percent_per_ns;
	if (usage->is_incomplete || usage->lacks_busy || !usage->has_seen_busy || rocm_is_in_use())
		busy->busiest_percent = busy->total_percent = NAN;

	int64_t earlier_sum = busy->pid_sum;
	busy->pid_sum = 0;
	for (size_t i = 0; i < usage->process_count; i++)
		busy->pid_sum += usage->processes[i].pid;
	return busy->pid_sum == earlier_sum;
}

static void check_full_load(struct busy *busy, int64_t now_ns)
{
	bool is_baseline = busy->pid_sum < 0;
	/* A new client's work is not counted yet, and a stream of short-lived ones' never is. */
	bool has_same_clients = measure_clients(busy, now_ns);
	if (busy->state == BUSY_STUCK || (is_baseline && !isnan(busy->total_percent)))
		return;

	if (!has_same_clients || !(busy->total_percent < FULL_LOAD_PERCENT)) {
		busy->state = BUSY_TRUSTED;
		busy->doubted_since_ns = now_ns;
	} else {
		bool is_stuck = busy->state == BUSY_DOUBTED &&
				now_ns - busy->doubted_since_ns >= STUCK_AFTER_NS;
		busy->state = is_stuck ? BUSY_STUCK : BUSY_DOUBTED;
	}
}

static void take_full_load(struct busy *busy, struct sample *sample)
{
	int64_t now_ns = clock_now_ns();
	int64_t period_ns = busy->state == BUSY_TRUSTED ? TRUSTED_CHECK_PERIOD_NS
			    : busy->pid_sum < 0         ? 0
							: CHECK_PERIOD_NS;
	if (now_ns - busy->checked_ns >= period_ns)
		check_full_load(busy, now_ns);

	if (busy->state == BUSY_TRUSTED) {
		sample->values[0].level = 100;
	} else if (busy->state == BUSY_DOUBTED) {
		sample->gap_reason = BUSY_FILE " stays at 100, which the clients do not bear out";
	} else {
		sample->values[0].level = busy->busiest_percent;
		sample->gap_reason = BUSY_FILE " is stuck at 100, and some work cannot be seen";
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
		restart_checks(busy, BUSY_TRUSTED);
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

static bool file_is_usable(struct gpu *gpu)
{
	char path[2 * ROOT_PATH_MAX], text[32];
	format_into(path, sizeof(path), "%s/" BUSY_FILE, gpu->identity.device_dir);
	if (!root_exists("%s", path))
		return false;
	ssize_t length = gpu_is_suspended(gpu) ? -EBUSY : root_read(text, sizeof(text), "%s", path);
	if (length < 0 && !amdgpu_is_temporary(length)) {
		offer_blame_file(gpu, ROLE_BUSY, SOURCE_NAME, path, (int)length);
		return false;
	}

	int64_t percent;
	if (length < 0 || !parse_integer(text, &percent) || percent < 100 ||
	    (percent == 100 && !is_known_to_stick(gpu)))
		return true;
	const struct obstacle *obstacle = gpu_add_obstacle(
		gpu, SOURCE_NAME, NULL, BUSY_FILE " reads %lld, %s, and is not used",
		(long long)percent,
		percent == 100 ? "as it may on this chip when idle" : "which cannot be");
	offer_blame(gpu, ROLE_BUSY, obstacle);
	return false;
}

void amdgpu_attach_busy(struct gpu *gpu)
{
	static const struct counter_spec counters[] = {
		{ NAME_BUSY, AMDGPU_BUSY_DESCRIPTION, UNIT_PERCENT, GROUP_SYSTEM, "busy",
		  COUNTER_DEFAULT },
	};
	if (!file_is_usable(gpu))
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
