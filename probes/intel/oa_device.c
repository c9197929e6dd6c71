#include "probes/intel/oa_device.h"

#include <errno.h>
#include <string.h>

#include "probes/linux/node.h"

/* From the kernel's i915_drm.h, and too new for some libdrm. */
#define PARAM_OA_TIMESTAMP_FREQUENCY 57
#define PROPERTY_GLOBAL_SSEU 7

/* The rate is up to twice this. The quickest 32-bit counters then take many reports to wrap. */
#define LEAST_REPORTS_PER_S 500

static int get_parameter(int node, int parameter)
{
	int value = 0;
	struct drm_i915_getparam query = { .param = parameter, .value = &value };
	int error = node_ioctl(node, DRM_IOCTL_I915_GETPARAM, &query);
	return error < 0 ? error : value;
}

int oa_query_chip(int node, struct igt_chip *chip)
{
	int device_id = get_parameter(node, I915_PARAM_CHIPSET_ID);
	int revision = get_parameter(node, I915_PARAM_REVISION);
	if (device_id < 0 || revision < 0)
		return MIN(device_id, revision);
	*chip = (struct igt_chip){ .device_id = (uint32_t)device_id,
				   .revision = (uint32_t)revision };

	struct drm_i915_query_item item = {
		.query_id = DRM_I915_QUERY_TOPOLOGY_INFO,
		.length = sizeof(chip->topology),
		.data_ptr = (uintptr_t)&chip->topology,
	};
	struct drm_i915_query query = { .num_items = 1, .items_ptr = (uintptr_t)&item };
	int error = node_ioctl(node, DRM_IOCTL_I915_QUERY, &query);
	return error < 0 ? error : MIN(item.length, 0);
}

int oa_query_timestamp_hz(int node)
{
	/* The two differ on DG2 and Meteor Lake, whose OA came after the first parameter did. */
	int hz = get_parameter(node, PARAM_OA_TIMESTAMP_FREQUENCY);
	if (hz == -EINVAL)
		hz = get_parameter(node, I915_PARAM_CS_TIMESTAMP_FREQUENCY);
	return hz == 0 ? -ENODEV : hz;
}

/* The kernel keeps a set's registers under its UUID for all programs, so none is ever removed. */
static int load_set(const struct gpu *gpu, int node, const struct igt_set *set)
{
	struct drm_i915_perf_oa_config config = {
		.n_mux_regs = set->mux_registers.count,
		.n_boolean_regs = set->boolean_registers.count,
		.n_flex_regs = set->flex_registers.count,
		.mux_regs_ptr = (uintptr_t)set->mux_registers.pairs,
		.boolean_regs_ptr = (uintptr_t)set->boolean_registers.pairs,
		.flex_regs_ptr = (uintptr_t)set->flex_registers.pairs,
	};
	memcpy(config.uuid, set->uuid, sizeof(config.uuid));
	int64_t id = node_ioctl(node, DRM_IOCTL_I915_PERF_ADD_CONFIG, &config);
	if (id != -EADDRINUSE)
		return (int)id;
	int error = root_read_integer(&id, "%s/metrics/%s/id", gpu->identity.card_dir, set->uuid);
	return error < 0 ? error : (int)id;
}

/* A report comes every 2 << exponent ticks. */
static uint64_t choose_exponent(int timestamp_hz)
{
	uint64_t exponent = 0;
	while (4 << exponent <= timestamp_hz / LEAST_REPORTS_PER_S)
		exponent++;
	return exponent;
}

int oa_open_stream(const struct gpu *gpu, int node, const struct igt *igt,
		   const struct igt_set *set, int timestamp_hz)
{
	int id = load_set(gpu, node, set);
	if (id < 0)
		return id;

	/* On Gen11 a stream turns half of the subslices off, unless it names those to keep. */
	struct drm_i915_gem_context_param_sseu units = { 0 };
	struct drm_i915_gem_context_param query = { .param = I915_CONTEXT_PARAM_SSEU,
						    .size = sizeof(units),
						    .value = (uintptr_t)&units };
	bool names_units = igt->perf->device.graphics_version == 11;
	int error = names_units ? node_ioctl(node, DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM, &query) : 0;
	if (error < 0)
		return error;

	const uint64_t properties[][2] = {
		{ DRM_I915_PERF_PROP_SAMPLE_OA, true },
		{ DRM_I915_PERF_PROP_OA_METRICS_SET, (uint64_t)id },
		{ DRM_I915_PERF_PROP_OA_FORMAT, (uint64_t)set->report_format },
		{ DRM_I915_PERF_PROP_OA_EXPONENT, choose_exponent(timestamp_hz) },
		{ PROPERTY_GLOBAL_SSEU, (uintptr_t)&units },
	};
	struct drm_i915_perf_open_param request = {
		.flags = I915_PERF_FLAG_FD_CLOEXEC | I915_PERF_FLAG_FD_NONBLOCK |
			 I915_PERF_FLAG_DISABLED,
		.num_properties = ARRAY_LEN(properties) - !names_units,
		.properties_ptr = (uintptr_t)properties,
	};
	return node_ioctl(node, DRM_IOCTL_I915_PERF_OPEN, &request);
}
