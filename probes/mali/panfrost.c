/* Mali on the upstream drivers: Panfrost's counters, and the switch that both need for fdinfo. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <xf86drm.h>

#include "probes/linux/node.h"
#include "probes/mali/counters.h"
#include "probes/mali/dump.h"
#include "probes/mali/layout.h"
#include "probes/probe.h"

#define SOURCE_NAME "Mali counters"
#define UNSTABLE_IOCTLS "/sys/module/panfrost/parameters/unstable_ioctls"

struct get_param {
	uint32_t param;
	uint32_t padding;
	uint64_t value;
};

struct enable {
	uint32_t enable;
	uint32_t set;
};

#define GET_PARAM DRM_IOWR(DRM_COMMAND_BASE + 4, struct get_param)
#define PERFCNT_ENABLE DRM_IOW(DRM_COMMAND_BASE + 6, struct enable)
#define PERFCNT_DUMP DRM_IOW(DRM_COMMAND_BASE + 7, uint64_t)

#define FRAGMENT_SLOT_ACTIVE 10
#define OTHER_SLOT_ACTIVE 18

enum param {
	PARAM_PRODUCT_ID = 0,
	PARAM_CORE_MASK = 2,
	PARAM_L2_FEATURES = 8,
	PARAM_MEM_FEATURES = 11,
};

struct panfrost {
	int fd;
	struct mali_hardware hardware;
	unsigned char *buffer;
	struct mali_totals totals;
};

static int open_counters(struct source *source, const struct source_request *request)
{
	const struct panfrost *panfrost = source->data;
	int error = source_open_node(source, request);
	if (!error)
		error = node_ioctl(panfrost->fd, PERFCNT_ENABLE, &(struct enable){ .enable = 1 });
	if (!error)
		return 0;

	if (error == -EBUSY)
		source->failure =
			"another program is reading the counters, and Panfrost allows one";
	else if (error == -ENOSYS)
		source->failure = "unstable_ioctls is off";
	source_close_fd(source);
	return error;
}

static int read_counters(struct source *source, const struct source_request *request,
			 struct sample *sample)
{
	struct panfrost *panfrost = source->data;
	uint64_t address = (uintptr_t)panfrost->buffer;
	int error = node_ioctl(panfrost->fd, PERFCNT_DUMP, &address);
	if (error)
		return error;

	struct mali_dump dump;
	mali_dump_from_flat(&dump, &panfrost->hardware, panfrost->buffer);
	mali_dump_to_sample(&dump, request, &panfrost->totals, sample);
	return 0;
}

static void destroy(struct source *source)
{
	struct panfrost *panfrost = source->data;
	free(panfrost->buffer);
	free(panfrost);
}

static int add_raw(struct source *source, const char *block, unsigned index)
{
	const struct panfrost *panfrost = source->data;
	return mali_add_raw_input(source, &panfrost->hardware, block, index);
}

/* Every counter is counting already, so other inputs need no change. */
static int keep_counting(struct source *source, const struct source_request *request)
{
	(void)source;
	(void)request;
	return 0;
}

static const struct source_ops counter_ops = {
	.open = open_counters,
	.update = keep_counting,
	.read = read_counters,
	.close = source_close_fd,
	.destroy = destroy,
	.add_raw = add_raw,
};

static uint64_t get_param(int fd, enum param param, int *error)
{
	struct get_param request = { .param = param };
	if (!*error)
		*error = node_ioctl(fd, GET_PARAM, &request);
	return request.value;
}

/* Only the node tells which Mali this is, and closing it powers the GPU up for a moment. */
static int describe(struct mali_hardware *hardware, const char *node)
{
	int fd = root_open(O_RDWR, "%s", node), error = 0;
	if (fd < 0)
		return fd;
	hardware->product_id = (uint32_t)get_param(fd, PARAM_PRODUCT_ID, &error);
	hardware->core_mask = get_param(fd, PARAM_CORE_MASK, &error);
	hardware->l2_features = (uint32_t)get_param(fd, PARAM_L2_FEATURES, &error);
	hardware->l2_slices = (uint32_t)(get_param(fd, PARAM_MEM_FEATURES, &error) >> 8 & 0xf) + 1;
	mali_set_flat_block_sizes(hardware);
	close_fd(&fd);
	return error;
}

/* Our own dumps never keep the two job slots active, so those tell when the GPU may sleep. */
static void mark_work_signals(struct source *source)
{
	array_for_each(struct source_input, input, &source->inputs) {
		input->signals_work = input->tag == MALI_TAG(MALI_FRONTEND, FRAGMENT_SLOT_ACTIVE) ||
				      input->tag == MALI_TAG(MALI_FRONTEND, OTHER_SLOT_ACTIVE);
	}
}

static void add_counters(struct gpu *gpu)
{
	char state[8];
	if (root_read(state, sizeof(state), UNSTABLE_IOCTLS) > 0 && strchr("N0", state[0])) {
		gpu_add_switch(gpu, SOURCE_NAME, UNSTABLE_IOCTLS, "Y",
			       "Panfrost's unstable_ioctls is off; setting it marks the kernel as "
			       "tainted");
		return;
	}

	struct panfrost *panfrost = xcalloc(1, sizeof(*panfrost));
	struct source *source = source_create(gpu, SOURCE_NAME, &counter_ops, panfrost);
	source->power = SOURCE_AWAKE_WHILE_OPEN;
	source->is_slow = true; /* a dump waits for the GPU to clean its caches */

	int error = describe(&panfrost->hardware, gpu->identity.node);
	if (error < 0)
		gpu_add_file_obstacle(gpu, SOURCE_NAME, gpu->identity.node, error);
	if (error < 0 || !mali_add_counters(source, &panfrost->hardware)) {
		source_destroy(source);
		return;
	}
	mark_work_signals(source);
	/* The kernel takes no length, and writes this much. */
	panfrost->buffer = xcalloc(1, mali_flat_dump_size(&panfrost->hardware));
}

/* Without it fdinfo has no engine times. Panthor's is a mask: 1 for cycles and 2 for time. */
static void check_profiling(struct gpu *gpu, const char *all_on)
{
	char path[2 * ROOT_PATH_MAX];
	format_into(path, sizeof(path), "%s/profiling", gpu->identity.device_dir);
	int64_t state, wanted = strtol(all_on, NULL, 10);
	if (root_read_integer(&state, "%s", path) == 0 && (state & wanted) != wanted)
		gpu_add_switch(gpu, "fdinfo", path, all_on,
			       "the driver's profiling switch is off, so it does not time jobs");
}

static void attach(struct gpu *gpu)
{
	if (gpu_has_driver(gpu, "panthor")) {
		check_profiling(gpu, "3");
	} else if (gpu_has_driver(gpu, "panfrost")) {
		check_profiling(gpu, "1");
		add_counters(gpu);
	}
}

const struct probe panfrost_probe = { .attach = attach };
