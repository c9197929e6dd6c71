/* GPU Performance Monitoring: the hardware counters of Hopper and later. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "probes/nvidia/sources.h"

/*
 * A sample is the driver's latest snapshot, and it takes one every 100 ms. Two samples of one
 * snapshot give zeros that look real, so they are kept well apart even when a tick runs late.
 */
#define PERIOD_NS (200 * NS_PER_MS)
#define MIN_WINDOW_NS (120 * NS_PER_MS)
/* With no new snapshot for this long, the stream has died, as it can after a GPU fault. */
#define STALLED_NS NS_PER_S

struct gpm_metric {
	const char *name;
	uint32_t id;
	bool is_shared; /* by all MIG instances */
};

/* Each metric is summed as value times microseconds, so any period gives the right mean. */
static const struct gpm_metric metrics[] = {
	{ "any_work", 1, false },  { "sm", 2, false },      { "warps", 3, false },
	{ "integer", 4, false },   { "tensor", 5, false },  { "dfma", 6, false },
	{ "hmma", 7, false },      { "imma", 9, false },    { "dram", NVML_GPM_DRAM_METRIC, false },
	{ "fp64", 11, false },     { "fp32", 12, false },   { "fp16", 13, false },
	{ "pcie_tx", 20, true },   { "pcie_rx", 21, true }, { "nvlink_rx", 60, true },
	{ "nvlink_tx", 61, true },
};

/* clang-format off */
static const struct counter_spec counters[] = {
	{ NAME_BUSY, "Share of time in which compute or graphics work ran, even on one SM.",
	  UNIT_PERCENT, GROUP_SYSTEM, "any_work / us", COUNTER_DEFAULT },
	{ NAME_SM_ACTIVITY, "Share of time in which an SM had a warp, averaged over the SMs.",
	  UNIT_PERCENT, GROUP_COMPUTE, "sm / us", COUNTER_DEFAULT },
	{ NAME_SM_OCCUPANCY, "Resident warps, against the most that the SMs can hold.",
	  UNIT_PERCENT, GROUP_COMPUTE, "warps / us", COUNTER_DEFAULT },
	{ NAME_TENSOR_ACTIVITY, "Share of cycles in which the tensor cores worked.",
	  UNIT_PERCENT, GROUP_COMPUTE, "tensor / us", COUNTER_DEFAULT },
	{ "Tensor FP16 activity", "Share of cycles with HMMA, the tensor cores' half precision.",
	  UNIT_PERCENT, GROUP_COMPUTE, "hmma / us", COUNTER_ON_REQUEST },
	{ "Tensor FP64 activity", "Share of cycles with DFMA, the tensor cores' double precision.",
	  UNIT_PERCENT, GROUP_COMPUTE, "dfma / us", COUNTER_ON_REQUEST },
	{ "Tensor integer activity", "Share of cycles with IMMA, the tensor cores' integer math.",
	  UNIT_PERCENT, GROUP_COMPUTE, "imma / us", COUNTER_ON_REQUEST },
	{ NAME_FP16_ACTIVITY, "Share of cycles with half-precision math outside the tensor cores.",
	  UNIT_PERCENT, GROUP_COMPUTE, "fp16 / us", COUNTER_DEFAULT },
	{ NAME_FP32_ACTIVITY, "Share of cycles with single-precision math outside the tensor cores.",
	  UNIT_PERCENT, GROUP_COMPUTE, "fp32 / us", COUNTER_DEFAULT },
	{ NAME_FP64_ACTIVITY, "Share of cycles with double-precision math outside the tensor cores.",
	  UNIT_PERCENT, GROUP_COMPUTE, "fp64 / us", COUNTER_DEFAULT },
	{ NAME_INTEGER_ACTIVITY, "Share of cycles with integer math outside the tensor cores.",
	  UNIT_PERCENT, GROUP_COMPUTE, "integer / us", COUNTER_DEFAULT },
	{ NAME_DRAM_ACTIVITY, "Memory bandwidth in use, against the theoretical peak.",
	  UNIT_PERCENT, GROUP_MEMORY, "dram / us", COUNTER_DEFAULT },
	{ NAME_PCIE_TRANSMIT, "Traffic from the GPU, with the link's overhead.",
	  UNIT_BYTE | PER(UNIT_SECOND), GROUP_MEMORY, "pcie_tx / us * mib", COUNTER_DEFAULT },
	{ NAME_PCIE_RECEIVE, "Traffic to the GPU, with the link's overhead.",
	  UNIT_BYTE | PER(UNIT_SECOND), GROUP_MEMORY, "pcie_rx / us * mib", COUNTER_DEFAULT },
	{ "NVLink transmit bandwidth", "Traffic from the GPU, on all links.",
	  UNIT_BYTE | PER(UNIT_SECOND), GROUP_MEMORY, "nvlink_tx / us * mib", COUNTER_ON_REQUEST },
	{ "NVLink receive bandwidth", "Traffic to the GPU, on all links.",
	  UNIT_BYTE | PER(UNIT_SECOND), GROUP_MEMORY, "nvlink_rx / us * mib", COUNTER_ON_REQUEST },
};
/* clang-format on */

struct gpm {
	uint32_t instance_id;
	struct nvml nvml;
	struct nvml_gpm_request *request;
	int64_t older_ns; /* when request->older was taken, or 0 */
	int64_t taken_ns; /* when the latest sample was, even if it was of no use */
	uint64_t totals[ARRAY_LEN(metrics)];
};

static enum nvml_status take_sample(const struct nvml *nvml, uint32_t instance_id,
				    struct nvml_gpm_sample *sample)
{
	if (instance_id == NVML_WHOLE_GPU)
		return NVML_CALL(nvml, GpmSampleGet, nvml->device, sample);
	return NVML_CALL(nvml, GpmMigSampleGet, nvml->device, instance_id, sample);
}

static void free_sample(const struct nvml *nvml, struct nvml_gpm_sample *sample)
{
	if (sample)
		NVML_CALL(nvml, GpmSampleFree, sample);
}

static void close_gpm(struct source *source)
{
	struct gpm *gpm = source->data;
	free_sample(&gpm->nvml, gpm->request->older);
	free_sample(&gpm->nvml, gpm->request->newer);
	free(gpm->request);
	nvml_close(&gpm->nvml);
}

static int open_gpm(struct source *source, const struct source_request *request)
{
	struct gpm *gpm = source->data;
	*gpm = (struct gpm){ .instance_id = gpm->instance_id };
	enum nvml_status status = nvml_open(&gpm->nvml, source->gpu);
	if (status != NVML_SUCCESS)
		return nvml_result(source, status);

	gpm->request = xcalloc(1, sizeof(*gpm->request));
	gpm->request->version = NVML_GPM_VERSION;
	bool has_dram = false;
	for (size_t i = 0; i < request->count; i++) {
		gpm->request->metrics[gpm->request->count++].id = request->tags[i];
		has_dram |= request->tags[i] == NVML_GPM_DRAM_METRIC;
	}
	if (!has_dram) /* for is_empty */
		gpm->request->metrics[gpm->request->count++].id = NVML_GPM_DRAM_METRIC;

	status = NVML_CALL(&gpm->nvml, GpmSampleAlloc, &gpm->request->older);
	if (status == NVML_SUCCESS)
		status = NVML_CALL(&gpm->nvml, GpmSampleAlloc, &gpm->request->newer);
	if (status != NVML_SUCCESS)
		close_gpm(source);
	return nvml_result(source, status);
}

/* Over a window of no cycles, most metrics read 0. Only DRAM's shows it, as NaN. */
static bool is_empty(const struct nvml_gpm_request *request)
{
	for (uint32_t i = 0; i < request->count; i++) {
		const struct nvml_gpm_metric *metric = &request->metrics[i];
		if (metric->id == NVML_GPM_DRAM_METRIC)
			return metric->status == NVML_SUCCESS && isnan(metric->value);
	}
	return false;
}

static void add_window(struct gpm *gpm, const struct source_request *request, struct sample *sample)
{
	double window_us = (double)(gpm->taken_ns - gpm->older_ns) / NS_PER_US;
	for (size_t i = 0; i < request->count; i++) {
		const struct nvml_gpm_metric *metric = &gpm->request->metrics[i];
		double amount = metric->value * window_us;
		if (metric->status == NVML_SUCCESS && amount >= 0 && amount < (double)INT64_MAX) {
			gpm->totals[i] += (uint64_t)(amount + 0.5);
			sample->values[request->inputs[i]].total = gpm->totals[i];
		} else {
			sample->gap_reason =
				nvml_explain(metric->status ? metric->status : NVML_NO_DATA);
		}
	}
}

static int read_gpm(struct source *source, const struct source_request *request,
		    struct sample *sample)
{
	struct gpm *gpm = source->data;
	if (gpm->taken_ns && clock_now_ns() - gpm->taken_ns < MIN_WINDOW_NS)
		return SOURCE_NO_SAMPLE;
	struct nvml_gpm_sample *newer = gpm->request->newer;
	enum nvml_status status = take_sample(&gpm->nvml, gpm->instance_id, newer);
	gpm->taken_ns = clock_now_ns();
	if (status == NVML_SUCCESS && gpm->older_ns)
		status = NVML_CALL(&gpm->nvml, GpmMetricsGet, gpm->request);
	if (status != NVML_SUCCESS)
		return nvml_result(source, status);

	if (!gpm->older_ns) {
		for (size_t i = 0; i < request->count; i++)
			sample->values[request->inputs[i]].total = 0;
	} else if (!is_empty(gpm->request)) {
		add_window(gpm, request, sample);
	} else if (gpm->taken_ns - gpm->older_ns < STALLED_NS) {
		return SOURCE_NO_SAMPLE;
	} else {
		source->failure = "the GPM counters have stopped";
		return -EIO;
	}

	gpm->request->newer = gpm->request->older;
	gpm->request->older = newer;
	sample->time_ns = gpm->older_ns = gpm->taken_ns;
	return 0;
}

static const struct source_ops gpm_ops = {
	.open = open_gpm,
	.read = read_gpm,
	.close = close_gpm,
	.destroy = source_free_data,
};

static enum nvml_status try_gpm(const struct nvml *nvml, uint32_t instance_id)
{
	struct nvml_gpm_support support = { .version = NVML_GPM_VERSION };
	enum nvml_status status = NVML_CALL(nvml, GpmQueryDeviceSupport, nvml->device, &support);
	if (status != NVML_SUCCESS || !support.is_supported)
		return status == NVML_SUCCESS ? NVML_NOT_SUPPORTED : status;

	struct nvml_gpm_sample *sample = NULL;
	status = NVML_CALL(nvml, GpmSampleAlloc, &sample);
	if (status == NVML_SUCCESS)
		status = take_sample(nvml, instance_id, sample);
	free_sample(nvml, sample);
	return status;
}

void nvidia_add_gpm(struct gpu *gpu, const struct nvml *nvml, const struct nvml_instance *instance)
{
	const char *name = instance ? "GPM MIG" : "GPM";
	uint32_t instance_id = instance ? instance->id : NVML_WHOLE_GPU;
	enum nvml_status status = try_gpm(nvml, instance_id);
	if (status != NVML_SUCCESS) {
		if (!nvml_is_unsupported(status))
			nvml_add_obstacle(gpu, name, "No hardware counters", status);
		return;
	}

	struct gpm *gpm = xcalloc(1, sizeof(*gpm));
	gpm->instance_id = instance_id;
	struct source *source = source_create(gpu, name, &gpm_ops, gpm);
	source->power = SOURCE_AWAKE_WHILE_OPEN;
	source->min_period_ns = PERIOD_NS;
	source->is_slow = true;

	for (const struct gpm_metric *metric = metrics; metric < metrics + ARRAY_LEN(metrics);
	     metric++) {
		struct source_input input = { .kind = INPUT_TOTAL, .tag = metric->id };
		if (!instance || !metric->is_shared)
			source_add_input(source, metric->name, input);
	}
	source_define(source, "us", "t * 1e6");
	source_define_number(source, "mib", 1024 * 1024);
	nvml_add_counters(source, instance, counters, ARRAY_LEN(counters));
}
