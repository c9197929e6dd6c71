#include "probes/linux/hang_report.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "probes/continuity.h"
#include "probes/source.h"

#define SOURCE_NAME "hang reports"
#define PERIOD_NS (250 * NS_PER_MS)
#define REPORT_ID_MAX 64

/* Gives text that tells the present report from others, which is empty if there is none. */
typedef int (*report_finder)(const struct gpu_identity *identity, char id[REPORT_ID_MAX]);

struct reports {
	report_finder find;
	char last_id[REPORT_ID_MAX];
	struct continuity continuity;
};

/* The link leads to devcd1, then to devcd2. The dump itself is left unread. */
static int find_coredump(const struct gpu_identity *identity, char id[REPORT_ID_MAX])
{
	int error = root_link_name(id, REPORT_ID_MAX, "%s/devcoredump", identity->device_dir);
	if (error < 0)
		id[0] = '\0';
	return error == -ENOENT ? 0 : MIN(error, 0);
}

static int find_i915_error(const struct gpu_identity *identity, char id[REPORT_ID_MAX])
{
	ssize_t length = root_read(id, REPORT_ID_MAX, "%s/error", identity->card_dir);
	if (length < 0 || strcmp(id, I915_NO_REPORT) == 0)
		id[0] = '\0';
	return (int)MIN(length, 0);
}

static const struct {
	const char *driver;
	report_finder find;
} drivers[] = {
	{ "amdgpu", find_coredump },   { "xe", find_coredump },     { "msm", find_coredump },
	{ "panfrost", find_coredump }, { "i915", find_i915_error },
};

/* A report that exists when the source opens is of an earlier hang, and is ignored. */
static int open_reports(struct source *source, const struct source_request *request)
{
	(void)request;
	struct reports *reports = source->data;
	if (continuity_holds(&reports->continuity))
		return 0;
	return reports->find(&source->gpu->identity, reports->last_id);
}

static void close_reports(struct source *source)
{
	continuity_note_close(&((struct reports *)source->data)->continuity);
}

static int read_reports(struct source *source, const struct source_request *request,
			struct sample *sample)
{
	(void)request;
	struct reports *reports = source->data;
	char id[REPORT_ID_MAX] = "";
	int error = reports->find(&source->gpu->identity, id);
	if (error < 0)
		return continuity_note_failure(&reports->continuity, error);
	sample->values[0].level = id[0] != '\0';
	sample->gpu_was_reset = id[0] && strcmp(id, reports->last_id) != 0;
	memcpy(reports->last_id, id, sizeof(id));
	return 0;
}

static const struct source_ops report_ops = {
	.open = open_reports,
	.read = read_reports,
	.close = close_reports,
	.destroy = source_free_data,
};

static bool is_available(struct gpu *gpu, report_finder find)
{
	int64_t is_disabled;
	if (find == find_coredump)
		return root_read_integer(&is_disabled, "/sys/class/devcoredump/disabled") == 0 &&
		       !is_disabled;

	char id[REPORT_ID_MAX];
	int error = find(&gpu->identity, id);
	if (error == -EACCES)
		gpu_add_obstacle(gpu, SOURCE_NAME, "run as root",
				 "only root can read %s/error, so GPU resets go unseen",
				 gpu->identity.card_dir);
	return error == 0;
}

void hang_report_attach(struct gpu *gpu)
{
	static const struct counter_spec counters[] = {
		{ "GPU hang report",
		  "1 while the kernel keeps a report of a hang, and so makes no other.", UNIT_NONE,
		  GROUP_SYSTEM, "is_kept", COUNTER_ON_REQUEST },
	};
	size_t i = 0;
	while (i < ARRAY_LEN(drivers) && !gpu_has_driver(gpu, drivers[i].driver))
		i++;
	if (i == ARRAY_LEN(drivers) || !gpu->identity.card_dir[0] ||
	    !is_available(gpu, drivers[i].find))
		return;

	struct reports *reports = xcalloc(1, sizeof(*reports));
	reports->find = drivers[i].find;
	struct source *source = source_create(gpu, SOURCE_NAME, &report_ops, reports);
	source->min_period_ns = source->max_period_ns = PERIOD_NS;
	source->reports_resets = source->holds_samples_back = true;
	source->is_slow = true; /* i915 formats its whole report at the first read */
	source_add_input(source, "is_kept", (struct source_input){ .kind = INPUT_LEVEL });
	source_add_counters(source, counters, ARRAY_LEN(counters));
}
