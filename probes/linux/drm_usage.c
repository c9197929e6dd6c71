#include "probes/linux/drm_usage.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "probes/linux/process.h"

/* A high-water mark: counters may step back for a while. */
struct engine_mark {
	bool is_set;
	uint64_t busy; /* in nanoseconds, or in cycles beside total_cycles */
	uint64_t total_cycles;
};

struct drm_client {
	uint64_t id;
	bool is_current;
	int64_t read_ns;
	struct engine_mark marks[FDINFO_MAX_ENGINES];
};

static const char *const session_managers[] = {
	"systemd", "systemd-logind", "elogind", "elogind-daemon", "seatd", "dbus-broker", "init"
};

void drm_usage_filter_init(struct drm_usage_filter *filter, const struct drm_driver *driver,
			   const struct gpu_identity *identity)
{
	*filter = (struct drm_usage_filter){
		.identity = identity,
		.omits_idle_engines = driver->flags & DRM_OMITS_IDLE_ENGINES,
	};
	for (size_t i = 0; i < FDINFO_MAX_ENGINES && driver->engines[i].key; i++)
		format_into(filter->engines[filter->engine_count++], FDINFO_NAME_MAX, "%s",
			    driver->engines[i].key);
}

struct drm_usage *drm_usage_create(const struct drm_usage_filter *filter)
{
	struct drm_usage *usage = xcalloc(1, sizeof(*usage));
	usage->filter = filter;
	usage->clients = xcalloc(DRM_USAGE_MAX_CLIENTS, sizeof(*usage->clients));
	return usage;
}

void drm_usage_destroy(struct drm_usage *usage)
{
	if (usage)
		free(usage->clients);
	free(usage);
}

bool fdinfo_belongs_to(const struct fdinfo *info, const struct gpu_identity *identity)
{
	return info->pdev[0] ? strcmp(info->pdev, identity->bus_id) == 0
			     : strcmp(info->driver, identity->driver) == 0;
}

bool drm_is_session_manager(const char *name)
{
	const char *slash = strrchr(name, '/');
	for (size_t i = 0; i < ARRAY_LEN(session_managers); i++) {
		if (strcmp(slash ? slash + 1 : name, session_managers[i]) == 0)
			return true;
	}
	return false;
}

static struct drm_client *find_client(const struct drm_usage *usage, uint64_t id)
{
	for (size_t i = 0; i < usage->client_count; i++) {
		if (usage->clients[i].id == id)
			return &usage->clients[i];
	}
	return NULL;
}

static struct drm_client *get_client(struct drm_usage *usage, uint64_t id)
{
	struct drm_client *client = find_client(usage, id);
	if (!client && usage->client_count < DRM_USAGE_MAX_CLIENTS) {
		client = &usage->clients[usage->client_count++];
		*client = (struct drm_client){ .id = id };
	}
	return client;
}

static struct drm_process *get_process(struct drm_usage *usage, int32_t pid)
{
	for (size_t i = 0; i < usage->process_count; i++) {
		if (usage->processes[i].pid == pid)
			return &usage->processes[i];
	}
	if (usage->process_count == SAMPLE_MAX_PROCESSES)
		return NULL;
	struct drm_process *process = &usage->processes[usage->process_count++];
	*process = (struct drm_process){ .pid = pid };
	return process;
}

/* Returns the busy time since the last reading, per engine. The first reading is a baseline. */
static uint64_t advance(struct engine_mark *mark, const struct fdinfo_engine *engine,
			int64_t elapsed_ns)
{
	bool in_cycles = engine->busy_ns == FDINFO_ABSENT;
	uint64_t busy = in_cycles ? engine->busy_cycles : engine->busy_ns;
	struct engine_mark last = *mark;
	*mark = (struct engine_mark){ true, MAX(busy, last.busy), engine->total_cycles };
	if (!last.is_set)
		return 0;

	uint64_t rise = (mark->busy - last.busy) / engine->capacity;
	if (!in_cycles)
		return rise;
	if (mark->total_cycles <= last.total_cycles)
		return 0;
	double share = (double)(mark->busy - last.busy) / (double)engine->capacity /
		       (double)(mark->total_cycles - last.total_cycles);
	return (uint64_t)MIN(share * (double)elapsed_ns, 0x1p62);
}

static bool tells_busy_time(const struct fdinfo_engine *engine)
{
	return engine &&
	       (engine->busy_ns != FDINFO_ABSENT ||
		(engine->busy_cycles != FDINFO_ABSENT && engine->total_cycles != FDINFO_ABSENT));
}

static void add_busy(struct drm_usage *usage, struct drm_process *process,
		     struct drm_client *client, const struct fdinfo *info, int64_t now_ns)
{
	const struct drm_usage_filter *filter = usage->filter;
	bool has_busy = filter->omits_idle_engines && info->has_drm_keys;
	for (size_t i = 0; i < filter->engine_count; i++) {
		const struct fdinfo_engine *engine = fdinfo_find_engine(info, filter->engines[i]);
		if (!tells_busy_time(engine)) {
			client->marks[i].is_set |= filter->omits_idle_engines;
			continue;
		}
		uint64_t busy_ns = advance(&client->marks[i], engine, now_ns - client->read_ns);
		process->busy_ns[i] += busy_ns;
		usage->busy_ns[i] += busy_ns;
		has_busy = true;
	}
	client->read_ns = now_ns;
	process->has_busy |= has_busy;
	usage->has_seen_busy |= has_busy;
	usage->lacks_busy |= !has_busy;
}

static void add_memory(struct drm_process *process, const struct fdinfo *info)
{
	for (size_t i = 0; i < info->region_count; i++) {
		const struct fdinfo_region *region = &info->regions[i];
		process->has_memory = true;
		process->bytes += region->bytes;
		if (fnmatch("vram*", region->name, 0) == 0 ||
		    fnmatch("local*", region->name, 0) == 0)
			process->vram_bytes += region->bytes;
		else if (strcmp(region->name, "gtt") == 0 || strcmp(region->name, "system0") == 0)
			process->gtt_bytes += region->bytes;
	}
}

/* Descriptor numbers and pids are reused, so each read checks which GPU it belongs to. */
static bool read_handle(struct drm_usage *usage, struct drm_handle *handle, struct fdinfo *info)
{
	int error = fdinfo_read(handle->pid, handle->fd, info);
	if (error == -EACCES) {
		usage->is_incomplete = true;
		return false;
	}
	if (error < 0)
		handle->state = HANDLE_CLOSED;
	else if (fdinfo_belongs_to(info, usage->filter->identity))
		handle->state = HANDLE_OURS;
	else
		handle->state = strcmp(info->driver, "xe") == 0 ? HANDLE_FORBIDDEN : HANDLE_FOREIGN;
	if (handle->state != HANDLE_OURS)
		return false;

	handle->client_id = info->client_id;
	if (handle->client_id == FDINFO_ABSENT)
		handle->client_id = ~((uint64_t)handle->pid << 32 | (uint32_t)handle->fd);
	return true;
}

static void count_handle(struct drm_usage *usage, struct drm_handle *handle, int64_t now_ns)
{
	bool is_found = handle->state == HANDLE_FOUND;
	struct drm_client *client = find_client(usage, handle->client_id);
	bool is_counted = client && client->is_current;
	struct fdinfo info;
	if (!(is_found || (handle->state == HANDLE_OURS && !is_counted)) ||
	    !read_handle(usage, handle, &info))
		return;

	client = get_client(usage, handle->client_id);
	if (client && client->is_current)
		return;
	struct drm_process *process = client ? get_process(usage, handle->pid) : NULL;
	if (!process) {
		usage->is_incomplete = true;
		return;
	}

	char name[sizeof(process->name)];
	if ((is_found || !process->name[0]) && process_read_name(handle->pid, name, sizeof(name)))
		memcpy(process->name, name, strlen(name) + 1);
	client->is_current = process->is_current = true;
	add_busy(usage, process, client, &info, now_ns);
	add_memory(process, &info);
}

static void begin_update(struct drm_usage *usage)
{
	usage->lacks_busy = false;
	for (size_t i = 0; i < usage->client_count; i++)
		usage->clients[i].is_current = false;
	for (size_t i = 0; i < usage->process_count; i++) {
		struct drm_process *process = &usage->processes[i];
		process->is_current = process->has_busy = process->has_memory = false;
		process->bytes = process->vram_bytes = process->gtt_bytes = 0;
	}
}

static void drop_departed(struct drm_usage *usage)
{
	for (size_t i = usage->client_count; i-- > 0;) {
		if (!usage->clients[i].is_current)
			usage->clients[i] = usage->clients[--usage->client_count];
	}
	for (size_t i = usage->process_count; i-- > 0;) {
		if (!usage->processes[i].is_current)
			usage->processes[i] = usage->processes[--usage->process_count];
	}
}

void drm_usage_update(struct drm_usage *usage, struct drm_scan *scan, int64_t now_ns)
{
	begin_update(usage);
	usage->is_incomplete = scan->is_incomplete;

	/* A client belongs to the first of its holders that was found, session managers aside. */
	struct drm_handle *end = scan->handles + scan->handle_count;
	for (struct drm_handle *handle = scan->handles; handle < end; handle++) {
		if (handle->state == HANDLE_FOUND) {
			char name[PROCESS_NAME_MAX + 1];
			process_read_name(handle->pid, name, sizeof(name));
			handle->is_session_manager = drm_is_session_manager(name);
		}
		if (!handle->is_session_manager)
			count_handle(usage, handle, now_ns);
	}
	for (struct drm_handle *handle = scan->handles; handle < end; handle++) {
		if (handle->is_session_manager)
			count_handle(usage, handle, now_ns);
	}
	drop_departed(usage);
}
