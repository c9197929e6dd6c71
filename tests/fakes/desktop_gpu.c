/*
 * What amdgpu, i915 and xe offer beyond plain files: ioctls, perf events, and sysfs reads that
 * fail. $FAKE_DRIVER names the driver.
 */
#include <amdgpu_drm.h>
#include <dlfcn.h>
#include <errno.h>
#include <i915_drm.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "tests/support/fake_device.h"

#define DEVICE "/sys/class/drm/card1/device"
#define VRAM_BYTES (UINT64_C(8) << 30)
#define XE_IOCTL_DEVICE_QUERY 0xc0286440
#define XE_REGION_SIZE 88
#define XE_TOTAL_TICKS 3
#define RAPL_TYPE 21
#define MAX_EVENTS 128

#define POINTER(address) ((void *)(uintptr_t)(address))

static ssize_t read_or_fail(struct fake_file *file, void *buffer, size_t size)
{
	int64_t error = *fake_cell("read_errno");
	*fake_cell("failed_reads") += error != 0;
	return error ? (ssize_t)-error : pread(file->fd, buffer, size, 0);
}

/*
 * With the cell `watts`, the energy of a table of revision 1.4 follows the work, less energy_lost.
 */
static ssize_t read_metrics(struct fake_file *file, void *buffer, size_t size)
{
	ssize_t length = read_or_fail(file, buffer, size);
	double joules = (double)(*fake_cell("watts") * fake_work_ns()) / 1e9;
	uint32_t energy = (uint32_t)((int64_t)(joules * 65536) - *fake_cell("energy_lost"));
	if (length > 0 && *fake_cell("watts"))
		memcpy((char *)buffer + 24, &(uint64_t){ energy }, sizeof(uint64_t));
	return length;
}

/* The shaders are busy at every fourth poll, the pipe always, and bit 27 of STATUS2 too. */
static int read_register(const struct drm_amdgpu_info *query)
{
	if (query->query != AMDGPU_INFO_READ_MMR_REG || query->read_mmr_reg.count != 1 ||
	    query->return_size != 4)
		return -EINVAL;
	uint32_t *value = POINTER(query->return_pointer);
	if (query->read_mmr_reg.dword_offset == 0x2004)
		*value = 1u << 31 | (uint32_t)(++*fake_cell("polls") % 4 == 0) << 22;
	else if (query->read_mmr_reg.dword_offset == 0x2002)
		*value = 1u << 27;
	else
		return -EFAULT;
	return 0;
}

static int query_i915(const struct drm_i915_query *query)
{
	struct drm_i915_query_item *item = POINTER(query->items_ptr);
	struct drm_i915_query_memory_regions *answer = POINTER(item->data_ptr);
	size_t size = sizeof(*answer) + 2 * sizeof(answer->regions[0]);
	if (item->query_id != DRM_I915_QUERY_MEMORY_REGIONS || item->length < (int)size) {
		item->length = -EINVAL;
		return 0;
	}
	answer->num_regions = 2;
	answer->regions[0].probed_size = VRAM_BYTES;
	answer->regions[1].region.memory_class = I915_MEMORY_CLASS_DEVICE;
	answer->regions[1].probed_size = VRAM_BYTES;
	answer->regions[1].unallocated_size = VRAM_BYTES - (uint64_t)*fake_cell("vram_used");
	item->length = (int)size;
	return 0;
}

static int query_xe(uint32_t *words)
{
	uint64_t answer[1 + 2 * XE_REGION_SIZE / 8] = { 2 }, address;
	uint64_t *system = &answer[1], *vram = &answer[1 + XE_REGION_SIZE / 8];
	system[1] = system[2] = vram[1] = VRAM_BYTES;
	vram[0] = 1;
	vram[2] = (uint64_t)*fake_cell("vram_used");

	if (words[2] != 1 || (words[3] != 0 && words[3] != sizeof(answer)))
		return -EINVAL;
	memcpy(&address, &words[4], sizeof(address));
	if (words[3] != 0)
		memcpy(POINTER(address), answer, sizeof(answer));
	words[3] = sizeof(answer);
	return 0;
}

static int open_node(struct fake_file *file)
{
	(void)file;
	++*fake_cell("node_opens");
	return 0;
}

static void close_node(struct fake_file *file)
{
	(void)file;
	++*fake_cell("node_closes");
}

static int node_ioctl(struct fake_file *file, uint32_t request, void *argument)
{
	(void)file;
	if (request == DRM_IOCTL_AMDGPU_INFO)
		return read_register(argument);
	if (request == DRM_IOCTL_I915_QUERY)
		return query_i915(argument);
	return request == XE_IOCTL_DEVICE_QUERY ? query_xe(argument) : -EINVAL;
}

struct group {
	double per_ns[MAX_EVENTS];
	bool counts_idle_time[MAX_EVENTS];
	size_t count;
};

static struct group *groups[4096];

static ssize_t read_group(struct fake_file *file, void *buffer, size_t size)
{
	const struct group *group = groups[file->fd];
	uint64_t values[1 + MAX_EVENTS] = { group->count };
	size_t length = (1 + group->count) * sizeof(values[0]);
	if (size < length)
		return -ENOSPC;
	double now_ns = (double)clock_now_ns(), work_ns = (double)fake_work_ns();
	for (size_t i = 0; i < group->count; i++)
		values[1 + i] = (uint64_t)(group->per_ns[i] *
					   (group->counts_idle_time[i] ? now_ns : work_ns));
	memcpy(buffer, values, length);
	return (ssize_t)length;
}

static void close_group(struct fake_file *file)
{
	free(groups[file->fd]);
	--*fake_cell("open_groups");
}

/* One render engine at `render_percent`, and two video engines, the first at `video_percent`. */
static double engine_share(uint64_t type, uint64_t instance)
{
	if (type == 0 && instance == 0)
		return (double)*fake_cell("render_percent") / 100;
	if (type == 2 && instance < 2)
		return instance == 0 ? (double)*fake_cell("video_percent") / 100 : 0;
	return -1;
}

/* How fast the event counts, or below 0 if there is no such event. */
static double event_rate(const struct perf_event_attr *event)
{
	uint64_t config = event->config;
	const char *driver = getenv("FAKE_DRIVER");
	if (event->type == RAPL_TYPE)
		return config == 4 ? 3 * 0x1p32 / 1e9 : -1; /* 3 W */
	bool is_xe = driver && strcmp(driver, "xe") == 0;
	*fake_cell("clock_and_idle_events") += is_xe ? (config & 0xffe) != 2 : config >= 0x100000;
	if (!is_xe)
		return config & 0xf ? -1 : engine_share(config >> 12, config >> 4 & 0xff);

	/* The video engines are on the second GT, and ticks come at 19.2 MHz. */
	uint64_t type = config >> 20 & 0xff, kind = config & 0xfff;
	double share = engine_share(type, config >> 12 & 0xff);
	if (share < 0 || config >> 60 != (type == 2) || (kind != 2 && kind != 3))
		return -1;
	return 0.0192 * (kind == 2 ? share : 1);
}

static int open_event(const struct perf_event_attr *event, int pid, int leader_fd)
{
	static const struct fake_node leader = { .read = read_group, .close = close_group };
	if (*fake_cell("perf_is_closed"))
		return -EACCES;
	if (pid != -1 || event->read_format != PERF_FORMAT_GROUP)
		return -EINVAL;
	if (event->type == PERF_TYPE_SOFTWARE)
		return eventfd(0, EFD_CLOEXEC);
	double rate = event_rate(event);
	if (rate < 0)
		return -ENOENT;

	int fd = eventfd(0, EFD_CLOEXEC);
	if (leader_fd < 0) {
		fake_adopt(fd, &leader);
		groups[leader_fd = fd] = xcalloc(1, sizeof(struct group));
		++*fake_cell("open_groups");
		++*fake_cell("opened_groups");
	}
	struct group *group = groups[leader_fd];
	group->counts_idle_time[group->count] = (event->config & 0xfff) == XE_TOTAL_TICKS;
	group->per_ns[group->count++] = rate;
	return fd;
}

long fake_syscall(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
long fake_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	if (number != SYS_perf_event_open)
		return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
	int result = open_event(POINTER(a), (int)b, (int)d);
	if (result < 0)
		errno = -result;
	return MAX(result, -1);
}

static const struct fake_node nodes[] = {
	{ "/dev/dri/renderD128", .open = open_node, .ioctl = node_ioctl, .close = close_node },
	{ DEVICE "/gpu_busy_percent", .read = read_or_fail },
	{ DEVICE "/gpu_metrics", .read = read_metrics },
};

FAKE_NODES(nodes);
