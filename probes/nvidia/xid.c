/* Xids, the numbered errors that the driver also writes to the kernel's log. */
#include "base/clock.h"
#include "probes/nvidia/sources.h"

#define SOURCE_NAME "NVML events"
#define MIN_PERIOD_NS (250 * NS_PER_MS)
#define MAX_PERIOD_NS NS_PER_S
/* A failing GPU can send thousands. The others wait for the next read. */
#define MAX_EVENTS_PER_READ 256

enum input {
	INPUT_COUNT,
	INPUT_LATEST,
};

enum severity {
	XID_SEQUEL, /* it only follows up on another */
	XID_ERROR,  /* at worst, one process has lost its context */
	XID_RESET,  /* the GPU has hung or is gone, or works only after a reset */
};

struct xids {
	struct nvml nvml;
	struct nvml_event_set *set;
	uint64_t count;
	uint64_t latest;
	bool is_lost; /* and that has been reported */
};

static enum severity severity_of(uint64_t xid)
{
	switch (xid) {
	case 45:  /* the channels that an error left are cleaned up */
	case 154: /* the recommended recovery has changed */
		return XID_SEQUEL;
	case 8:   /* the GPU stopped processing */
	case 46:  /* the same */
	case 48:  /* a double-bit ECC error */
	case 62:  /* the power controller has halted */
	case 64:  /* bad memory could not be retired */
	case 79:  /* the GPU has fallen off the bus */
	case 95:  /* an uncontained ECC error */
	case 109: /* a context switch timed out */
	case 110: /* a security fault */
	case 119: /* the firmware does not answer */
	case 120: /* the firmware has failed */
	case 136: /* NVLink training has failed */
	case 140: /* an unrecovered ECC error */
	case 143: /* the GPU could not be initialised */
	case 155: /* an NVLink error */
		return XID_RESET;
	default:
		return XID_ERROR;
	}
}

static void close_xids(struct source *source)
{
	struct xids *self = source->data;
	if (self->set)
		NVML_CALL(&self->nvml, EventSetFree, self->set);
	self->set = NULL;
	nvml_close(&self->nvml);
}

static int open_xids(struct source *source, const struct source_request *request)
{
	(void)request;
	struct xids *self = source->data;
	struct nvml *nvml = &self->nvml;
	enum nvml_status status = nvml_open(nvml, source->gpu);
	if (status != NVML_SUCCESS)
		return nvml_result(source, status);
	status = NVML_CALL(nvml, EventSetCreate, &self->set);
	if (status == NVML_SUCCESS)
		status = NVML_CALL(nvml, DeviceRegisterEvents, nvml->device, NVML_EVENT_XID,
				   self->set);
	else
		self->set = NULL;
	if (status != NVML_SUCCESS)
		close_xids(source);
	return nvml_result(source, status);
}

/* Every read gives both inputs. Reopening the source would lose the events that wait. */
static int keep_open(struct source *source, const struct source_request *request)
{
	(void)source, (void)request;
	return 0;
}

/* Waiting for events fails when any GPU is lost, so this asks the source's own. */
static bool is_lost(const struct nvml *nvml)
{
	uint32_t celsius;
	enum nvml_status status =
		NVML_CALL(nvml, DeviceGetTemperature, nvml->device, NVML_SENSOR_GPU, &celsius);
	return status == NVML_GPU_IS_LOST || status == NVML_RESET_REQUIRED;
}

static int read_xids(struct source *source, const struct source_request *request,
		     struct sample *sample)
{
	(void)request;
	struct xids *self = source->data;
	uint64_t count_before = self->count;
	enum severity worst = XID_SEQUEL;
	enum nvml_status status = NVML_SUCCESS;
	for (unsigned i = 0; i < MAX_EVENTS_PER_READ && status == NVML_SUCCESS; i++) {
		struct nvml_event event = { 0 };
		status = NVML_CALL(&self->nvml, EventSetWait_v2, self->set, &event, 0);
		if (status != NVML_SUCCESS || event.type != NVML_EVENT_XID)
			continue;
		self->count++;
		if (severity_of(event.data) > worst) {
			worst = severity_of(event.data);
			self->latest = event.data;
		}
	}

	/* A GPU that falls off the bus may take its Xid with it. */
	bool has_failed = status != NVML_SUCCESS && status != NVML_TIMEOUT;
	bool was_lost = self->is_lost;
	self->is_lost = has_failed && is_lost(&self->nvml);
	sample->gpu_was_reset = worst == XID_RESET || (self->is_lost && !was_lost);
	sample->values[INPUT_COUNT].level = (double)self->count;
	sample->values[INPUT_LATEST].level = (double)self->latest;
	return has_failed && self->count == count_before ? nvml_result(source, status) : 0;
}

static const struct source_ops xid_ops = {
	.open = open_xids,
	.read = read_xids,
	.close = close_xids,
	.destroy = source_free_data,
	.update = keep_open,
};

/* clang-format off */
static const struct counter_spec counters[] = {
	{ "Xid errors", "How many errors the driver has reported while gputap listened.",
	  UNIT_NONE, GROUP_SYSTEM, "count", COUNTER_CUMULATIVE },
	{ "Last Xid", "The number of the latest error, or of the worst that came with it; at first 0.",
	  UNIT_NONE, GROUP_SYSTEM, "latest", COUNTER_ON_REQUEST },
};
/* clang-format on */

void nvidia_add_xids(struct gpu *gpu, const struct nvml *nvml)
{
	uint64_t types = 0;
	if (nvml && (NVML_CALL(nvml, DeviceGetSupportedEventTypes, nvml->device, &types) ||
		     !(types & NVML_EVENT_XID) || !nvml->EventSetWait_v2))
		return;

	struct source *source =
		source_create(gpu, SOURCE_NAME, &xid_ops, xcalloc(1, sizeof(struct xids)));
	source->power = SOURCE_AWAKE_WHILE_OPEN;
	source->min_period_ns = MIN_PERIOD_NS;
	source->max_period_ns = MAX_PERIOD_NS;
	source->is_slow = source->reports_resets = source->holds_samples_back = true;
	source_add_input(source, "count", (struct source_input){ .kind = INPUT_LEVEL });
	source_add_input(source, "latest", (struct source_input){ .kind = INPUT_LEVEL });
	source_add_counters(source, counters, ARRAY_LEN(counters));
}
