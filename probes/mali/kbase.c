/* Mali on Arm's own driver, as on phones and on boards with a vendor's kernel. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "probes/linux/device.h"
#include "probes/mali/counters.h"
#include "probes/mali/kbase_reader.h"
#include "probes/mali/kbase_sysfs.h"
#include "probes/mali/layout.h"
#include "probes/probe.h"

#define DRIVER "kbase"
#define SOURCE_NAME "Mali counters"

/* From G715 on, blocks hold more counters than vinstr can deliver. */
#define FIRST_WIDE_PRODUCT_ID 0xb000

/* With fewer than three dumps in a batch, little is saved. */
#define QUEUES_BELOW_NS (4 * NS_PER_MS)

struct kbase_source {
	const struct kbase_interface *interface;
	struct kbase_device device;
	struct kbase_reader reader;
};

static void close_counters(struct source *source)
{
	struct kbase_source *kbase = source->data;
	if (kbase->reader.mapping)
		munmap((void *)kbase->reader.mapping, kbase->reader.mapping_size);
	kbase->reader.mapping = NULL;
	close_fd(&kbase->reader.fd);
	close_fd(&kbase->device.fd);
}

static int map(struct kbase_reader *reader)
{
	void *mapping = mmap(NULL, reader->mapping_size, PROT_READ, MAP_SHARED, reader->fd, 0);
	if (mapping == MAP_FAILED)
		return -errno;
	reader->mapping = mapping;
	return 0;
}

static int open_counters(struct source *source, const struct source_request *request)
{
	struct kbase_source *kbase = source->data;
	kbase->reader.timer_ns = source_timer_ns(source, request->period_ns);
	kbase->reader.is_in_batch = false;
	kbase->reader.totals.began_ns = clock_now_ns();
	int error = kbase_device_open(&kbase->device, source->gpu->identity.node);
	if (error >= 0)
		error = kbase->interface->start(&kbase->reader, &kbase->device);
	if (error == -EMSGSIZE)
		source->failure = "the driver's dumps do not fit the cores and caches it reports";
	if (error >= 0)
		error = map(&kbase->reader);
	if (error < 0)
		close_counters(source);
	return error;
}

/* Every counter is counting already, but another timer takes another reader. */
static int update_counters(struct source *source, const struct source_request *request)
{
	const struct kbase_source *kbase = source->data;
	return source_timer_ns(source, request->period_ns) == kbase->reader.timer_ns ? 0 : -EBUSY;
}

static int read_counters(struct source *source, const struct source_request *request,
			 struct sample *sample)
{
	struct kbase_source *kbase = source->data;
	struct kbase_reader *reader = &kbase->reader;
	int result = kbase->interface->read(reader, request, sample);
	sample->has_more = reader->is_in_batch = result == 0 && reader->timer_ns;
	/* A failed dump has no time, so it has no place among the others of its batch. */
	if (sample->has_more && sample->restarted && !sample->time_ns) {
		source->failure = sample->gap_reason;
		return -EIO;
	}
	return result;
}

static int add_raw(struct source *source, const char *block, unsigned index)
{
	const struct kbase_source *kbase = source->data;
	return mali_add_raw_input(source, &kbase->reader.hardware, block, index);
}

static const struct source_ops counter_ops = {
	.open = open_counters,
	.update = update_counters,
	.read = read_counters,
	.close = close_counters,
	.destroy = source_free_data,
	.add_raw = add_raw,
};

static int inspect(struct kbase_source *kbase, const char *node)
{
	struct mali_hardware *hardware = &kbase->reader.hardware;
	int error = kbase_device_open(&kbase->device, node);
	if (error >= 0)
		error = kbase_device_describe(&kbase->device, hardware);
	if (error >= 0) {
		/* Where a driver has both, vinstr is the one without known defects. */
		bool use_vinstr =
			kbase->device.has_vinstr && hardware->product_id < FIRST_WIDE_PRODUCT_ID;
		kbase->interface = use_vinstr ? &kbase_vinstr : &kbase_kinstr_prfcnt;
		error = kbase->interface->get_block_sizes(&kbase->device, hardware);
	}
	close_fd(&kbase->device.fd);
	return error;
}

static void add_busy_estimate(struct source *source)
{
	static const struct counter_spec busy = {
		NAME_BUSY,
		"Share of wall time in which the GPU had work. Estimated, from its active cycles "
		"and "
		"the highest recent rate of its clock.",
		UNIT_PERCENT,
		GROUP_SYSTEM,
		"100 * GPUActiveCy / clock_cycles",
		COUNTER_DEFAULT,
	};
	source_add_input(source, "clock_cycles",
			 (struct source_input){ INPUT_TOTAL, .tag = MALI_TAG_CLOCK });
	if (source_add_counters(source, &busy, 1))
		gpu_add_obstacle(source->gpu, "Mali governor", NULL,
				 "without its load file, " NAME_BUSY
				 " is estimated from active cycles");
}

static void add_counters(struct gpu *gpu, bool is_load_closed)
{
	struct kbase_source *kbase = xcalloc(1, sizeof(*kbase));
	kbase->reader.fd = -1;
	struct source *source = source_create(gpu, SOURCE_NAME, &counter_ops, kbase);
	source->queues_below_ns = QUEUES_BELOW_NS;

	int error = inspect(kbase, gpu->identity.node);
	if (error == -EPROTO)
		gpu_add_obstacle(gpu, SOURCE_NAME, NULL,
				 "%s does not answer as Arm's driver does from r21 on",
				 gpu->identity.node);
	else if (error < 0)
		gpu_add_file_obstacle(gpu, SOURCE_NAME, gpu->identity.node, error);
	if (error < 0 || !mali_add_counters(source, &kbase->reader.hardware))
		source_destroy(source);
	else if (is_load_closed)
		add_busy_estimate(source);
}

/* gpuinfo reads "Mali-G78 20 cores r1p1 0x9202", and serves when the node is closed to us. */
static void read_name(struct gpu_identity *identity)
{
	root_read(identity->name, sizeof(identity->name), "%s/gpuinfo", identity->device_dir);
	if (strncmp(identity->name, "Mali", 4) == 0)
		identity->name[strcspn(identity->name, " ")] = '\0';
	else
		format_into(identity->name, sizeof(identity->name), "Mali");
}

/* Android may forbid listing a folder whose files can be opened, so this counts instead. */
static void discover(struct array *identities)
{
	for (int number = 0; number < MAX_GPUS; number++) {
		char device_dir[ROOT_PATH_MAX];
		format_into(device_dir, sizeof(device_dir), "/sys/class/misc/mali%d/device",
			    number);
		/* A closed node is a GPU. Past the first, a refusal may be of the whole folder. */
		int node_error = root_access("/dev/mali%d", number);
		if (node_error && (node_error != -EACCES || number > 0) &&
		    root_access("%s", device_dir) < 0)
			return;

		struct gpu_identity identity;
		device_identify(&identity, device_dir);
		if (!identity.bus_id[0])
			format_into(identity.bus_id, sizeof(identity.bus_id), "mali%d", number);
		format_into(identity.driver, sizeof(identity.driver), DRIVER);
		format_into(identity.node, sizeof(identity.node), "/dev/mali%d", number);
		read_name(&identity);
		probes_found(identities, &identity);
	}
}

static void attach(struct gpu *gpu)
{
	if (!gpu_has_driver(gpu, DRIVER))
		return;
	bool is_load_closed = kbase_add_governor(gpu);
	kbase_add_memory(gpu);
	add_counters(gpu, is_load_closed);
}

const struct probe kbase_probe = { .discover = discover, .attach = attach };
