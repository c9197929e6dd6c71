/* The firmware's table of readings, as a source. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "probes/amd/amdgpu.h"
#include "probes/amd/metrics_table.h"
#include "probes/linux/drm_names.h"
#include "probes/linux/node.h"
#include "probes/linux/runtime_pm.h"
#include "probes/offer.h"

/* Each read has the firmware copy the table out, and most of it is averages. */
#define PERIOD_NS (100 * NS_PER_MS)
/* The low 32 bits of energy go half way round in 32 s at 1 kW. */
#define MAX_PERIOD_NS (10 * NS_PER_S)

static const char *const input_names[METRIC_COUNT] = {
	[METRIC_EDGE_C] = "edge_c",
	[METRIC_HOTSPOT_C] = "hotspot_c",
	[METRIC_MEMORY_C] = "memory_c",
	[METRIC_GFX_PERCENT] = "gfx_percent",
	[METRIC_MEMORY_PERCENT] = "memory_percent",
	[METRIC_VIDEO_PERCENT] = "video_percent",
	[METRIC_CARD_W] = "card_w",
	[METRIC_SOCKET_W] = "socket_w",
	[METRIC_CPU_W] = "cpu_w",
	[METRIC_GFX_RAIL_W] = "gfx_rail_w",
	[METRIC_GFX_MHZ] = "gfx_mhz",
	[METRIC_AVERAGE_GFX_MHZ] = "average_gfx_mhz",
	[METRIC_GFX_LIMIT_MHZ] = "gfx_limit_mhz",
	[METRIC_MEMORY_MHZ] = "memory_mhz",
	[METRIC_AVERAGE_MEMORY_MHZ] = "average_memory_mhz",
	[METRIC_SOC_MHZ] = "soc_mhz",
	[METRIC_FABRIC_MHZ] = "fabric_mhz",
	[METRIC_GFX_MV] = "gfx_mv",
	[METRIC_FAN_RPM] = "fan_rpm",
	[METRIC_PCIE_LANES] = "pcie_lanes",
	[METRIC_PCIE_GT_PER_S] = "pcie_gt",
	[METRIC_READ_MB_PER_S] = "read_mb",
	[METRIC_WRITE_MB_PER_S] = "write_mb",
	[METRIC_CHIP_FLAGS] = "chip_flags",
	[METRIC_POWER_FLAGS] = "power_flags",
	[METRIC_CURRENT_FLAGS] = "current_flags",
	[METRIC_THERMAL_FLAGS] = "thermal_flags",
	[METRIC_BELIEVED_THERMAL_FLAGS] = "believed_thermal_flags",
	[METRIC_ENERGY] = "energy",
	[METRIC_TICKS] = "ticks",
	[METRIC_PROCHOT_TICKS] = "prochot",
	[METRIC_POWER_TICKS] = "power_limited",
	[METRIC_FAST_POWER_TICKS] = "fast_limited",
	[METRIC_SLOW_POWER_TICKS] = "slow_limited",
	[METRIC_SOCKET_HOT_TICKS] = "socket_hot",
	[METRIC_GFX_HOT_TICKS] = "gfx_hot",
	[METRIC_REGULATOR_HOT_TICKS] = "regulator_hot",
	[METRIC_MEMORY_HOT_TICKS] = "memory_hot",
};

/* Of rows with one name, the first whose inputs the chip has is used. */
static const struct counter_spec counters[] = {
	{ NAME_BUSY, AMDGPU_BUSY_DESCRIPTION, UNIT_PERCENT, GROUP_SYSTEM, "gfx_percent",
	  COUNTER_DEFAULT },
	{ NAME_MEMORY_BUSY, "Share of time in which the memory controller had work.", UNIT_PERCENT,
	  GROUP_MEMORY, "memory_percent", COUNTER_DEFAULT },
	{ NAME_VIDEO_BUSY, "Share of time in which the video engines had work.", UNIT_PERCENT,
	  GROUP_SYSTEM, "video_percent", COUNTER_DEFAULT },

	{ NAME_FREQUENCY, "The shader clock; the mean over the dies where there are several.",
	  UNIT_HERTZ, GROUP_SYSTEM, "gfx_mhz * 1000000", COUNTER_DEFAULT },
	{ NAME_FREQUENCY, "The shader clock, as the firmware averages it.", UNIT_HERTZ,
	  GROUP_SYSTEM, "average_gfx_mhz * 1000000", COUNTER_DEFAULT },
	{ NAME_AVERAGE_FREQUENCY,
	  "The mean shader clock, from the firmware. It counts deep sleep at low load.", UNIT_HERTZ,
	  GROUP_SYSTEM, "average_gfx_mhz * 1000000", COUNTER_ON_REQUEST },
	{ NAME_REQUESTED_FREQUENCY,
	  "The shader clock that was asked for, even while it is stopped.", UNIT_HERTZ,
	  GROUP_SYSTEM, "gfx_mhz * 1000000", COUNTER_ON_REQUEST },
	{ NAME_FREQUENCY_LIMIT, "The highest shader clock that the firmware allows now.",
	  UNIT_HERTZ, GROUP_SYSTEM, "gfx_limit_mhz * 1000000", COUNTER_DEFAULT },
	{ NAME_MEMORY_FREQUENCY, "The memory clock.", UNIT_HERTZ, GROUP_MEMORY,
	  "memory_mhz * 1000000", COUNTER_DEFAULT },
	{ NAME_MEMORY_FREQUENCY, "The memory clock, as the firmware averages it.", UNIT_HERTZ,
	  GROUP_MEMORY, "apu * average_memory_mhz * 1000000", COUNTER_DEFAULT },
	{ "Average memory frequency",
	  "The mean memory clock, from the firmware. RDNA3 and RDNA4 double it under load.",
	  UNIT_HERTZ, GROUP_MEMORY, "average_memory_mhz * 1000000", COUNTER_ON_REQUEST },
	{ "SoC frequency", "The clock of the parts outside the graphics core.", UNIT_HERTZ,
	  GROUP_SYSTEM, "soc_mhz * 1000000", COUNTER_ON_REQUEST },
	{ "Fabric frequency", "The clock of the link to memory, averaged.", UNIT_HERTZ,
	  GROUP_MEMORY, "fabric_mhz * 1000000", COUNTER_ON_REQUEST },

	{ NAME_TEMPERATURE, "Temperature of the chip's edge, or of an APU's graphics core.",
	  UNIT_CELSIUS, GROUP_SYSTEM, "edge_c", COUNTER_DEFAULT },
	{ NAME_TEMPERATURE, "Temperature of the hottest point on the chip.", UNIT_CELSIUS,
	  GROUP_SYSTEM, "hotspot_c", COUNTER_DEFAULT },
	{ NAME_HOTSPOT_TEMPERATURE, "Temperature of the hottest point on the chip.", UNIT_CELSIUS,
	  GROUP_SYSTEM, "hotspot_c", COUNTER_DEFAULT },
	{ NAME_MEMORY_TEMPERATURE, "Temperature of the video memory.", UNIT_CELSIUS, GROUP_MEMORY,
	  "memory_c", COUNTER_DEFAULT },
	{ NAME_FAN, "Turns of the fastest fan.", PER(UNIT_MINUTE), GROUP_SYSTEM, "fan_rpm",
	  COUNTER_DEFAULT },

	{ NAME_POWER, "Power that the GPU draws, as its firmware reports it.", UNIT_WATT,
	  GROUP_SYSTEM, "card_w", COUNTER_DEFAULT },
	{ "Average GPU power", "Rise of the energy counter, which misses no peak.", UNIT_WATT,
	  GROUP_SYSTEM, "energy / 65536 / t", COUNTER_ON_REQUEST },
	{ NAME_SOCKET_POWER, "Power that the whole chip draws, CPU included.", UNIT_WATT,
	  GROUP_SYSTEM, "socket_w", COUNTER_DEFAULT },
	{ "CPU power", "Power on the rail of the CPU cores.", UNIT_WATT, GROUP_SYSTEM, "cpu_w",
	  COUNTER_ON_REQUEST },
	{ "Graphics rail power", "Power on the graphics rail, which some APUs share with the CPU.",
	  UNIT_WATT, GROUP_SYSTEM, "gfx_rail_w", COUNTER_DEFAULT },
	{ NAME_VOLTAGE, "Voltage of the graphics core.", UNIT_VOLT, GROUP_SYSTEM, "gfx_mv / 1000",
	  COUNTER_ON_REQUEST },

	{ NAME_READ_BANDWIDTH, "Reads from memory by the whole chip, CPU included.",
	  UNIT_BYTE | PER(UNIT_SECOND), GROUP_MEMORY, "read_mb * 1000000", COUNTER_DEFAULT },
	{ NAME_WRITE_BANDWIDTH, "Writes to memory by the whole chip, CPU included.",
	  UNIT_BYTE | PER(UNIT_SECOND), GROUP_MEMORY, "write_mb * 1000000", COUNTER_DEFAULT },
	{ "PCIe lanes", "The link's present width.", UNIT_NONE, GROUP_SYSTEM, "pcie_lanes",
	  COUNTER_ON_REQUEST },
	{ "PCIe speed", "Transfers on each lane.", PER(UNIT_SECOND), GROUP_SYSTEM,
	  "pcie_gt * 1000000000", COUNTER_ON_REQUEST },

	{ NAME_THERMAL_THROTTLING,
	  "100 while a temperature limit acts. The hotspot flag counts only on a hot chip.",
	  UNIT_PERCENT, GROUP_SYSTEM, "100 * min(1, believed_thermal_flags)", COUNTER_DEFAULT },
	{ NAME_THERMAL_THROTTLING, "Share of time at the temperature limit that acted longest.",
	  UNIT_PERCENT, GROUP_SYSTEM,
	  "100 * max(prochot, socket_hot, regulator_hot, memory_hot) / ticks", COUNTER_DEFAULT },
	{ NAME_THERMAL_THROTTLING, "100 if a temperature limit acted since the last sample.",
	  UNIT_PERCENT, GROUP_SYSTEM, "100 * min(1, prochot + socket_hot + gfx_hot)",
	  COUNTER_DEFAULT },
	{ NAME_POWER_THROTTLING, "100 while a power or current limit acts.", UNIT_PERCENT,
	  GROUP_SYSTEM, "100 * min(1, power_flags + current_flags)", COUNTER_DEFAULT },
	{ NAME_POWER_THROTTLING, "Share of time at the power limit.", UNIT_PERCENT, GROUP_SYSTEM,
	  "100 * power_limited / ticks", COUNTER_DEFAULT },
	{ NAME_POWER_THROTTLING, "100 if a power limit acted since the last sample.", UNIT_PERCENT,
	  GROUP_SYSTEM, "100 * min(1, power_limited + fast_limited + slow_limited)",
	  COUNTER_DEFAULT },
	{ "Thermal limit flags",
	  "Bits 32 to 47 of the driver's throttle status; 16 is the hotspot.", UNIT_NONE,
	  GROUP_SYSTEM, "thermal_flags", COUNTER_DEFAULT },
	{ "Power limit flags", "Bits 0 to 31 of the driver's throttle status.", UNIT_NONE,
	  GROUP_SYSTEM, "power_flags + 65536 * current_flags", COUNTER_ON_REQUEST },
	{ "Firmware limit flags", "The firmware's own throttle status, whose bits vary by chip.",
	  UNIT_NONE, GROUP_SYSTEM, "chip_flags", COUNTER_ON_REQUEST },
};

struct table_file {
	int fd;
	uint64_t totals[METRIC_COUNT]; /* widened from 32 bits */
};

static int open_table(struct source *source, const struct source_request *request)
{
	(void)request;
	struct table_file *file = source->data;
	*file = (struct table_file){
		.fd = root_open(O_RDONLY, "%s/gpu_metrics", source->gpu->identity.device_dir),
	};
	return MIN(file->fd, 0);
}

static int read_metrics(const struct source *source, struct metrics *metrics)
{
	const struct table_file *file = source->data;
	uint8_t table[METRICS_TABLE_MAX];
	ssize_t size = pread(file->fd, table, sizeof(table), 0);
	if (size < 0)
		return -errno;
	uint16_t chip = source->gpu->identity.pci_device;
	return metrics_decode(table, (size_t)size, chip, metrics) ? 0 : -EBADMSG;
}

static int read_table(struct source *source, const struct source_request *request,
		      struct sample *sample)
{
	struct table_file *file = source->data;
	struct metrics metrics = { 0 };
	int error = read_metrics(source, &metrics);
	if (amdgpu_is_temporary(error)) {
		sample->gap_reason = AMDGPU_IS_BUSY;
		sample->restarted = true;
		return 0;
	}
	source->failure = error == -EBADMSG ? "gpu_metrics has an unknown layout" : NULL;

	for (size_t i = 0; error == 0 && i < request->count; i++) {
		uint32_t metric = request->tags[i];
		double value = metrics.values[metric];
		union reading *reading = &sample->values[request->inputs[i]];
		if (isnan(value))
			continue;
		if (metric < METRIC_FIRST_TOTAL) {
			reading->level = value;
			continue;
		}
		/* A rise of half the range or more means that a reset cleared the counter. */
		uint32_t rise = (uint32_t)value - (uint32_t)file->totals[metric];
		sample->restarted |= rise > INT32_MAX;
		reading->total = file->totals[metric] += rise;
	}
	return error;
}

static const struct source_ops table_ops = {
	.open = open_table,
	.read = read_table,
	.close = source_close_fd,
	.destroy = source_free_data,
};

/* A sleeping card cannot be read, but all that sleep have revision 1.3. Each read checks. */
static void assume_sleeping_card(struct metrics *metrics)
{
	uint8_t table[120];
	memset(table, 1, sizeof(table));
	memcpy(table, (const uint8_t[]){ sizeof(table), 0, 1, 3 }, 4);
	metrics_decode(table, sizeof(table), 0, metrics);
	metrics->values[METRIC_GFX_PERCENT] = 0;
	metrics->values[METRIC_MEMORY_PERCENT] = metrics->values[METRIC_VIDEO_PERCENT] = 0;
}

static int find_metrics(struct source *source, struct metrics *metrics)
{
	if (!root_exists("%s/gpu_metrics", source->gpu->identity.device_dir))
		return -ENOENT;
	int error = gpu_is_suspended(source->gpu) ? -EBUSY : open_table(source, NULL);
	if (error == 0) {
		error = read_metrics(source, metrics);
		source_close_fd(source);
	}
	if (amdgpu_is_temporary(error))
		assume_sleeping_card(metrics);
	return amdgpu_is_temporary(error) ? 0 : error;
}

void amdgpu_attach_metrics(struct gpu *gpu)
{
	struct source *source = source_create(gpu, "gpu_metrics", &table_ops,
					      xcalloc(1, sizeof(struct table_file)));
	source->power = SOURCE_WAKES_ON_READ;
	source->min_period_ns = PERIOD_NS;
	source->max_period_ns = MAX_PERIOD_NS;
	source->is_slow = true;

	struct metrics metrics = { 0 };
	int error = find_metrics(source, &metrics);
	if (error < 0) {
		if (error != -ENOENT)
			gpu_add_obstacle(gpu, source->name, NULL, "%s, so only sysfs is read",
					 error == -EBADMSG ? "its layout is unknown"
							   : strerror(-error));
		source_destroy(source);
		return;
	}

	bool lacks_busy = !offered_role(gpu, ROLE_BUSY);
	for (uint32_t metric = 0; metric < METRIC_COUNT; metric++) {
		struct source_input input = {
			.kind = metric < METRIC_FIRST_TOTAL ? INPUT_LEVEL : INPUT_TOTAL,
			.tag = metric,
			.signals_work = metric == METRIC_GFX_PERCENT && lacks_busy,
		};
		if (!isnan(metrics.values[metric]))
			source_add_input(source, input_names[metric], input);
	}
	if (metrics.is_apu)
		source_define_number(source, "apu", 1);
	source_add_counters(source, counters, ARRAY_LEN(counters));
}
