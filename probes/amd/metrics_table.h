/* Decodes amdgpu's gpu_metrics file, whichever revision it has, into plain units. */
#ifndef PROBES_AMD_METRICS_TABLE_H
#define PROBES_AMD_METRICS_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define METRICS_TABLE_MAX 4096

enum amdgpu_metric {
	METRIC_EDGE_C,
	METRIC_HOTSPOT_C,
	METRIC_MEMORY_C,
	METRIC_GFX_PERCENT,
	METRIC_MEMORY_PERCENT,
	METRIC_VIDEO_PERCENT,
	METRIC_CARD_W,
	METRIC_SOCKET_W,
	METRIC_CPU_W,
	METRIC_GFX_RAIL_W,
	METRIC_GFX_MHZ,
	METRIC_AVERAGE_GFX_MHZ,
	METRIC_GFX_LIMIT_MHZ,
	METRIC_MEMORY_MHZ,
	METRIC_AVERAGE_MEMORY_MHZ,
	METRIC_SOC_MHZ,
	METRIC_FABRIC_MHZ,
	METRIC_GFX_MV,
	METRIC_FAN_RPM,
	METRIC_PCIE_LANES,
	METRIC_PCIE_GT_PER_S,
	METRIC_READ_MB_PER_S,
	METRIC_WRITE_MB_PER_S,
	METRIC_CHIP_FLAGS,
	METRIC_POWER_FLAGS,
	METRIC_CURRENT_FLAGS,
	METRIC_THERMAL_FLAGS,
	METRIC_BELIEVED_THERMAL_FLAGS, /* those that a sensor does not contradict */

	/* The rest are the low 32 bits of running totals. */
	METRIC_FIRST_TOTAL,
	METRIC_ENERGY = METRIC_FIRST_TOTAL, /* in 2^-16 J */
	METRIC_TICKS,
	METRIC_PROCHOT_TICKS,
	METRIC_POWER_TICKS,
	METRIC_FAST_POWER_TICKS,
	METRIC_SLOW_POWER_TICKS,
	METRIC_SOCKET_HOT_TICKS,
	METRIC_GFX_HOT_TICKS,
	METRIC_REGULATOR_HOT_TICKS,
	METRIC_MEMORY_HOT_TICKS,
	METRIC_COUNT,
};

struct metrics {
	bool is_apu;
	double values[METRIC_COUNT]; /* NaN if absent, or in a unit that cannot be known */
};

/* False for an unknown revision or a table of the wrong size. `pci_device` may be 0. */
bool metrics_decode(const uint8_t *table, size_t size, uint16_t pci_device,
		    struct metrics *metrics);

#endif
