/* Busy time and memory by process, from /proc/PID/fdinfo. The device's busy time is their sum. */
#include <string.h>

#include "base/clock.h"
#include "probes/linux/drm_names.h"
#include "probes/linux/drm_usage.h"
#include "probes/linux/process.h"
#include "probes/offer.h"
#include "probes/probe.h"

/* For each read, the driver walks all of the client's buffers under a lock. */
#define PERIOD_NS (100 * NS_PER_MS)

enum {
	INPUT_BYTES,
	INPUT_VRAM,
	INPUT_GTT,
	INPUT_FIRST_ENGINE
};

static const struct counter_spec memory_counters[] = {
	{ NAME_MEMORY, "The process's resident buffers in all regions, shared ones included.",
	  UNIT_BYTE, GROUP_MEMORY, "bytes", COUNTER_PER_PROCESS | COUNTER_DEFAULT },
	{ NAME_VRAM, "The process's buffers in video memory.", UNIT_BYTE, GROUP_MEMORY, "vram",
	  COUNTER_PER_PROCESS | COUNTER_DEFAULT },
	{ NAME_GTT, "The process's buffers in system memory that the GPU has mapped.", UNIT_BYTE,
	  GROUP_MEMORY, "gtt", COUNTER_PER_PROCESS | COUNTER_DEFAULT },
};

struct clients {
	struct drm_usage_filter filter;
	bool sees_all; /* or else the device's counters are named "(visible processes)" */
	struct drm_scan scan;
	struct drm_usage *usage;
};

static int open_clients(struct source *source, const struct source_request *request)
{
	(void)request;
	struct clients *clients = source->data;
	int error = drm_scan_init(&clients->scan, &source->gpu->identity);
	if (error == 0)
		clients->usage = drm_usage_create(&clients->filter);
	return error;
}

static void close_clients(struct source *source)
{
	struct clients *clients = source->data;
	drm_usage_destroy(clients->usage);
	drm_scan_finish(&clients->scan);
}

static void put_busy(union reading *values, const uint64_t *busy_ns, size_t engine_count)
{
	for (size_t i = 0; i < engine_count; i++)
		values[INPUT_FIRST_ENGINE + i].total = busy_ns[i];
}

static int read_clients(struct source *source, const struct source_request *request,
			struct sample *sample)
{
	(void)request;
	struct clients *clients = source->data;
	struct drm_usage *usage = clients->usage;
	size_t engine_count = clients->filter.engine_count;
	drm_scan_update(&clients->scan, clock_now_ns());
	sample->time_ns = clock_now_ns();
	drm_usage_update(usage, &clients->scan, sample->time_ns);

	for (size_t i = 0; i < usage->process_count; i++) {
		const struct drm_process *process = &usage->processes[i];
		union reading *values = sample_add_process(sample, process->pid, process->name);
		if (values && process->has_busy)
			put_busy(values, process->busy_ns, engine_count);
		if (values && process->has_memory) {
			values[INPUT_BYTES].level = (double)process->bytes;
			values[INPUT_VRAM].level = (double)process->vram_bytes;
			values[INPUT_GTT].level = (double)process->gtt_bytes;
		}
	}

	if (engine_count == 0)
		return 0;
	if (usage->is_incomplete && clients->sees_all)
		sample->gap_reason = "some processes cannot be read";
	else if (usage->lacks_busy)
		sample->gap_reason = "the driver does not report busy time";
	else if (!usage->has_seen_busy)
		sample->gap_reason = "no process has reported busy time yet";
	else
		put_busy(sample->values, usage->busy_ns, engine_count);
	return 0;
}

static const struct source_ops client_ops = {
	.open = open_clients,
	.read = read_clients,
	.close = close_clients,
	.destroy = source_free_data,
};

/* Calls `visit` with each DRM file that is open now, until it returns false. */
static void for_each_file(const struct gpu_identity *identity,
			  bool (*visit)(const struct fdinfo *info, void *data), void *data)
{
	struct drm_scan scan;
	if (drm_scan_init(&scan, identity) < 0)
		return;
	drm_scan_update(&scan, clock_now_ns());
	for (size_t i = 0; i < scan.handle_count; i++) {
		struct fdinfo info;
		if (fdinfo_read(scan.handles[i].pid, scan.handles[i].fd, &info) == 0 &&
		    !visit(&info, data))
			break;
	}
	drm_scan_finish(&scan);
}

/* A driver that the table lacks is described by one of its clients. */
struct example {
	const struct gpu_identity *identity;
	struct fdinfo info;
	char counters[FDINFO_MAX_ENGINES][FDINFO_NAME_MAX + sizeof(" engine busy")];
	struct drm_driver driver;
};

static bool take_example(const struct fdinfo *info, void *data)
{
	struct example *example = data;
	if (!fdinfo_belongs_to(info, example->identity) ||
	    info->engine_count + info->region_count == 0)
		return true;
	example->info = *info;
	example->driver.flags = 0;
	for (size_t i = 0; i < info->engine_count; i++) {
		format_into(example->counters[i], sizeof(example->counters[i]), "%s engine busy",
			    info->engines[i].name);
		example->driver.engines[i] =
			(struct drm_engine){ example->info.engines[i].name, example->counters[i],
					     .what = "these engines" };
	}
	return false;
}

/* A sum that leaves processes out is not the device's, so it goes under another name. */
static void add_busy_counter(struct source *source, const char *name, const char *what,
			     const char *busy_ns, uint32_t process_flags, uint32_t device_flags)
{
	const struct clients *clients = source->data;
	char formula[256], description[160], device_name[96];
	format_into(formula, sizeof(formula), "%s / 10000000 / t", busy_ns);
	format_into(description, sizeof(description), "Share of time in which the process used %s.",
		    what);
	struct counter_spec spec = {
		name,         description, UNIT_PERCENT,
		GROUP_SYSTEM, formula,     COUNTER_PER_PROCESS | process_flags
	};
	source_add_counters(source, &spec, 1);
	if (offered_name(source->gpu, name))
		return;

	format_into(device_name, sizeof(device_name), "%s%s", name,
		    clients->sees_all ? "" : " (visible processes)");
	format_into(description, sizeof(description), "Share of time in which %s used %s.",
		    clients->sees_all ? "processes" : "the processes that gputap may read", what);
	spec.name = device_name;
	spec.flags = device_flags;
	source_add_counters(source, &spec, 1);
}

static void add_engines(struct source *source, const struct drm_driver *driver)
{
	size_t count = ((struct clients *)source->data)->filter.engine_count;
	char busiest[FDINFO_MAX_ENGINES * sizeof("engine11, ") + 8] = "max(0";
	for (size_t i = 0; i < count; i++) {
		const struct drm_engine *engine = &driver->engines[i];
		char input[32];
		format_into(input, sizeof(input), "engine%zu", i);
		source_add_input(source, input,
				 (struct source_input){ INPUT_BUSY_NS, .signals_work = true });
		size_t used = strlen(busiest) - (i > 0);
		format_into(busiest + used, sizeof(busiest) - used, ", %s)", input);
		if (engine->counter && !drm_lacks_engine(driver, engine, &source->gpu->identity))
			add_busy_counter(
				source, engine->counter, engine->what, input, COUNTER_ON_REQUEST,
				engine->is_on_request ? COUNTER_ON_REQUEST : COUNTER_DEFAULT);
	}
	/* Engines run side by side, so their times are not added. */
	if (count > 0)
		add_busy_counter(source, NAME_BUSY,
				 count > 1 ? "the busiest class of engines" : "the GPU", busiest,
				 COUNTER_DEFAULT, COUNTER_DEFAULT);
}

static void attach(struct gpu *gpu)
{
	struct example example = { &gpu->identity, .driver.flags = DRM_TELLS_NOTHING };
	const struct drm_driver *driver = drm_driver_find(gpu->identity.driver);
	if (!driver && gpu->identity.card_dir[0])
		for_each_file(&gpu->identity, take_example, &example);
	if (!driver)
		driver = &example.driver;
	if ((driver->flags & DRM_TELLS_NOTHING) || !root_exists("/proc"))
		return;

	struct clients *clients = xcalloc(1, sizeof(*clients));
	drm_usage_filter_init(&clients->filter, driver, &gpu->identity);
	clients->sees_all = process_all_are_readable();
	if (!clients->sees_all)
		offer_blame(gpu, ROLE_BUSY,
			    gpu_add_obstacle(
				    gpu, "fdinfo",
				    "record through gputapd, or as root outside any container",
				    "other users' or other containers' processes cannot be read"));
	offer_explain(gpu, ROLE_MEMORY, "fdinfo",
		      "known only by process, and a sum would count shared buffers twice");

	struct source *source = source_create(gpu, "fdinfo", &client_ops, clients);
	source->power = driver->flags & DRM_READ_WAKES ? SOURCE_WAKES_ON_READ : SOURCE_HARMLESS;
	source->min_period_ns = PERIOD_NS;
	source->is_slow = true;
	bool has_vram = driver->flags & DRM_HAS_VRAM;
	source_add_input(source, "bytes", (struct source_input){ .kind = INPUT_LEVEL });
	source_add_input(source, has_vram ? "vram" : NULL,
			 (struct source_input){ .kind = INPUT_LEVEL });
	source_add_input(source, has_vram ? "gtt" : NULL,
			 (struct source_input){ .kind = INPUT_LEVEL });
	source_add_counters(source, memory_counters, ARRAY_LEN(memory_counters));
	add_engines(source, driver);
}

static bool take_identity(const struct fdinfo *info, void *identities)
{
	struct gpu_identity identity = { 0 };
	format_into(identity.driver, sizeof(identity.driver), "%s", info->driver);
	format_into(identity.bus_id, sizeof(identity.bus_id), "%s",
		    info->pdev[0] ? info->pdev : info->driver);
	if (drm_driver_find(info->driver))
		probes_found(identities, &identity);
	return true;
}

/* Where sysfs is not mounted, as in a chroot, only its clients show that there is a GPU. */
static void discover(struct array *identities)
{
	if (identities->size == 0 && !root_exists("/sys/class"))
		for_each_file(&(struct gpu_identity){ 0 }, take_identity, identities);
}

const struct probe fdinfo_probe = { .discover = discover, .attach = attach };
