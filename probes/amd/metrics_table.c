/* The layouts are the gpu_metrics_v* structures of the kernel's kgd_pp_interface.h. */
#include "probes/amd/metrics_table.h"

#include <math.h>

#include "base/util.h"

#define REVISION(format, content) ((unsigned)(format) << 8 | (content))
#define HEADER_SIZE 4

/* RDNA3 firmware sets this flag on a cold chip. No chip's hotspot limit is as low as this. */
#define HOTSPOT_FLAG (1u << 4)
#define LOWEST_HOTSPOT_LIMIT_C 80

/* Firmware gives an APU's power in W or in mW. No APU draws this many W, or runs on so few mW. */
#define SOCKET_UNIT_BOUNDARY 500

struct metrics_field {
	uint16_t offset;
	uint8_t width; /* 0 if the layout lacks it */
	uint8_t count; /* of dies or engines, which are averaged */
	uint8_t divisor;
};

/* clang-format off */
#define U8(offset) { offset, 1, 1, 1 }
#define U16(offset) { offset, 2, 1, 1 }
#define U32(offset) { offset, 4, 1, 1 }
#define U64(offset) { offset, 8, 1, 1 }
#define U16S(offset, count) { offset, 2, count, 1 }
#define TENTHS(offset, width) { offset, width, 1, 10 }
#define HUNDREDTHS(offset) { offset, 2, 1, 100 }

static const struct {
	uint16_t revision;
	uint16_t size;
} sizes[] = {
	{ REVISION(1, 0), 80 },   { REVISION(1, 1), 96 },   { REVISION(1, 2), 104 },
	{ REVISION(1, 3), 120 },  { REVISION(1, 4), 288 },  { REVISION(1, 5), 360 },
	{ REVISION(1, 6), 1664 }, { REVISION(1, 7), 2208 }, { REVISION(1, 8), 3872 },
	{ REVISION(2, 0), 120 },  { REVISION(2, 1), 120 },  { REVISION(2, 2), 128 },
	{ REVISION(2, 3), 152 },  { REVISION(2, 4), 168 },  { REVISION(3, 0), 264 },
};

/* A table has the fields of each row whose range holds its revision. */
static const struct {
	uint16_t first, last;
	struct metrics_field fields[METRIC_COUNT];
} layouts[] = {
	{ REVISION(1, 0), REVISION(1, 0), {
		[METRIC_EDGE_C] = U16(16), [METRIC_HOTSPOT_C] = U16(18), [METRIC_MEMORY_C] = U16(20),
		[METRIC_GFX_PERCENT] = U16(28), [METRIC_MEMORY_PERCENT] = U16(30),
		[METRIC_VIDEO_PERCENT] = U16(32), [METRIC_CARD_W] = U16(34),
		[METRIC_PCIE_LANES] = U8(74), [METRIC_PCIE_GT_PER_S] = TENTHS(75, 1) } },
	{ REVISION(1, 0), REVISION(1, 3), {
		[METRIC_AVERAGE_GFX_MHZ] = U16(40), [METRIC_AVERAGE_MEMORY_MHZ] = U16(44),
		[METRIC_GFX_MHZ] = U16(54), [METRIC_SOC_MHZ] = U16(56), [METRIC_MEMORY_MHZ] = U16(58),
		[METRIC_CHIP_FLAGS] = U32(68), [METRIC_FAN_RPM] = U16(72) } },
	{ REVISION(1, 1), REVISION(1, 3), {
		[METRIC_EDGE_C] = U16(4), [METRIC_HOTSPOT_C] = U16(6), [METRIC_MEMORY_C] = U16(8),
		[METRIC_GFX_PERCENT] = U16(16), [METRIC_MEMORY_PERCENT] = U16(18),
		[METRIC_VIDEO_PERCENT] = U16(20), [METRIC_CARD_W] = U16(22),
		[METRIC_PCIE_LANES] = U16(74), [METRIC_PCIE_GT_PER_S] = TENTHS(76, 2) } },
	{ REVISION(1, 3), REVISION(1, 3), {
		[METRIC_GFX_MV] = U16(106), [METRIC_POWER_FLAGS] = U16(112),
		[METRIC_CURRENT_FLAGS] = U16(114), [METRIC_THERMAL_FLAGS] = U16(116) } },
	{ REVISION(1, 4), REVISION(1, 8), {
		[METRIC_HOTSPOT_C] = U16(4), [METRIC_MEMORY_C] = U16(6), [METRIC_CARD_W] = U16(10),
		[METRIC_GFX_PERCENT] = U16(12), [METRIC_MEMORY_PERCENT] = U16(14) } },
	{ REVISION(1, 4), REVISION(1, 4), {
		[METRIC_VIDEO_PERCENT] = U16S(16, 4), [METRIC_ENERGY] = U64(24),
		[METRIC_CHIP_FLAGS] = U32(40),
		[METRIC_PCIE_LANES] = U16(48), [METRIC_PCIE_GT_PER_S] = TENTHS(50, 2),
		[METRIC_GFX_MHZ] = U16S(240, 8), [METRIC_SOC_MHZ] = U16S(256, 4),
		[METRIC_MEMORY_MHZ] = U16(280) } },
	{ REVISION(1, 5), REVISION(1, 5), {
		[METRIC_VIDEO_PERCENT] = U16S(16, 4), [METRIC_ENERGY] = U64(88),
		[METRIC_CHIP_FLAGS] = U32(104),
		[METRIC_PCIE_LANES] = U16(112), [METRIC_PCIE_GT_PER_S] = TENTHS(114, 2),
		[METRIC_GFX_MHZ] = U16S(312, 8), [METRIC_SOC_MHZ] = U16S(328, 4),
		[METRIC_MEMORY_MHZ] = U16(352) } },
	{ REVISION(1, 6), REVISION(1, 6), {
		[METRIC_ENERGY] = U64(16), [METRIC_TICKS] = U32(32), [METRIC_PROCHOT_TICKS] = U32(36),
		[METRIC_POWER_TICKS] = U32(40), [METRIC_SOCKET_HOT_TICKS] = U32(44),
		[METRIC_REGULATOR_HOT_TICKS] = U32(48), [METRIC_MEMORY_HOT_TICKS] = U32(52),
		[METRIC_PCIE_LANES] = U16(60), [METRIC_PCIE_GT_PER_S] = TENTHS(62, 2),
		[METRIC_GFX_MHZ] = U16S(264, 8), [METRIC_SOC_MHZ] = U16S(280, 4),
		[METRIC_MEMORY_MHZ] = U16(304) } },
	{ REVISION(1, 7), REVISION(1, 8), {
		[METRIC_ENERGY] = U64(24), [METRIC_TICKS] = U32(40), [METRIC_PROCHOT_TICKS] = U32(44),
		[METRIC_POWER_TICKS] = U32(48), [METRIC_SOCKET_HOT_TICKS] = U32(52),
		[METRIC_REGULATOR_HOT_TICKS] = U32(56), [METRIC_MEMORY_HOT_TICKS] = U32(60),
		[METRIC_PCIE_LANES] = U16(68), [METRIC_PCIE_GT_PER_S] = TENTHS(70, 2),
		[METRIC_GFX_MHZ] = U16S(296, 8), [METRIC_SOC_MHZ] = U16S(312, 4),
		[METRIC_MEMORY_MHZ] = U16(336) } },

	/* From here on, powers are in mW, and the unit of activity depends on the chip. */
	{ REVISION(2, 0), REVISION(2, 0), {
		[METRIC_EDGE_C] = HUNDREDTHS(16),
		[METRIC_GFX_PERCENT] = U16(40), [METRIC_VIDEO_PERCENT] = U16(42),
		[METRIC_SOCKET_W] = U16(44), [METRIC_CPU_W] = U16(46), [METRIC_GFX_RAIL_W] = U16(50),
		[METRIC_AVERAGE_GFX_MHZ] = U16(68), [METRIC_AVERAGE_MEMORY_MHZ] = U16(72),
		[METRIC_FABRIC_MHZ] = U16(74), [METRIC_GFX_MHZ] = U16(80), [METRIC_SOC_MHZ] = U16(82),
		[METRIC_MEMORY_MHZ] = U16(84), [METRIC_CHIP_FLAGS] = U32(112) } },
	{ REVISION(2, 1), REVISION(2, 4), {
		[METRIC_EDGE_C] = HUNDREDTHS(4),
		[METRIC_GFX_PERCENT] = U16(28), [METRIC_VIDEO_PERCENT] = U16(30),
		[METRIC_SOCKET_W] = U16(40), [METRIC_CPU_W] = U16(42), [METRIC_GFX_RAIL_W] = U16(46),
		[METRIC_AVERAGE_GFX_MHZ] = U16(64), [METRIC_AVERAGE_MEMORY_MHZ] = U16(68),
		[METRIC_FABRIC_MHZ] = U16(70), [METRIC_GFX_MHZ] = U16(76), [METRIC_SOC_MHZ] = U16(78),
		[METRIC_MEMORY_MHZ] = U16(80), [METRIC_CHIP_FLAGS] = U32(108) } },
	{ REVISION(2, 2), REVISION(2, 4), {
		[METRIC_POWER_FLAGS] = U16(120), [METRIC_CURRENT_FLAGS] = U16(122),
		[METRIC_THERMAL_FLAGS] = U16(124) } },
	{ REVISION(2, 4), REVISION(2, 4), { [METRIC_GFX_MV] = U16(156) } },
	{ REVISION(3, 0), REVISION(3, 0), {
		[METRIC_EDGE_C] = HUNDREDTHS(4),
		[METRIC_GFX_PERCENT] = U16(42), [METRIC_VIDEO_PERCENT] = U16(44),
		[METRIC_READ_MB_PER_S] = U16(94), [METRIC_WRITE_MB_PER_S] = U16(96),
		[METRIC_SOCKET_W] = U32(112), [METRIC_GFX_RAIL_W] = U32(124), [METRIC_CPU_W] = U32(132),
		[METRIC_AVERAGE_GFX_MHZ] = U16(174), [METRIC_SOC_MHZ] = U16(176),
		[METRIC_FABRIC_MHZ] = U16(182), [METRIC_AVERAGE_MEMORY_MHZ] = U16(186),
		[METRIC_GFX_LIMIT_MHZ] = U16(224), [METRIC_PROCHOT_TICKS] = U32(228),
		[METRIC_POWER_TICKS] = U32(232), [METRIC_FAST_POWER_TICKS] = U32(236),
		[METRIC_SLOW_POWER_TICKS] = U32(240), [METRIC_GFX_HOT_TICKS] = U32(248),
		[METRIC_SOCKET_HOT_TICKS] = U32(252) } },
};

/* Revision 1.9 tags each field with one of these ids. */
static const struct {
	uint16_t id;
	uint8_t metric;
	uint8_t divisor;
} tagged_fields[] = {
	{ 0, METRIC_HOTSPOT_C, 1 },            { 1, METRIC_MEMORY_C, 1 },
	{ 3, METRIC_CARD_W, 1 },               { 4, METRIC_GFX_PERCENT, 1 },
	{ 5, METRIC_MEMORY_PERCENT, 1 },       { 7, METRIC_ENERGY, 1 },
	{ 9, METRIC_TICKS, 1 },                { 10, METRIC_PROCHOT_TICKS, 1 },
	{ 11, METRIC_POWER_TICKS, 1 },         { 12, METRIC_SOCKET_HOT_TICKS, 1 },
	{ 13, METRIC_REGULATOR_HOT_TICKS, 1 }, { 14, METRIC_MEMORY_HOT_TICKS, 1 },
	{ 16, METRIC_PCIE_LANES, 1 },          { 17, METRIC_PCIE_GT_PER_S, 10 },
	{ 33, METRIC_GFX_MHZ, 1 },             { 37, METRIC_MEMORY_MHZ, 1 },
};

/* Steps of an APU's activity per percent. Where firmware decides, the table cannot tell: 0. */
static const struct {
	uint16_t pci_device;
	uint8_t steps;
} apu_activity[] = {
	{ 0x1636, 100 }, /* Renoir */
	{ 0x164c, 100 }, /* Lucienne */
	{ 0x1638, 100 }, /* Cezanne */
	{ 0x15e7, 100 }, /* Barcelo */
	{ 0x163f, 0 },   /* Van Gogh */
	{ 0x1435, 0 },   /* Van Gogh, second edition */
};
/* clang-format on */

static uint64_t load(const uint8_t *bytes, size_t width)
{
	uint64_t value = 0;
	while (width-- > 0)
		value = value << 8 | bytes[width];
	return value;
}

/* The driver fills the table with ones, and leaves them wherever it has nothing to say. */
static double read_field(const uint8_t *table, struct metrics_field field)
{
	double sum = 0;
	int present = 0;
	for (size_t i = 0; i < field.count; i++) {
		uint64_t value = load(table + field.offset + i * field.width, field.width);
		if (value == UINT64_MAX >> (64 - 8 * field.width))
			continue;
		sum += (uint32_t)value;
		present++;
	}
	return present ? sum / present / field.divisor : NAN;
}

static bool decode_fixed(const uint8_t *table, size_t size, unsigned revision, double *values)
{
	bool is_known = false;
	for (size_t i = 0; i < ARRAY_LEN(sizes); i++)
		is_known |= sizes[i].revision == revision && sizes[i].size == size;

	for (size_t i = 0; is_known && i < ARRAY_LEN(layouts); i++) {
		if (revision < layouts[i].first || revision > layouts[i].last)
			continue;
		for (size_t metric = 0; metric < METRIC_COUNT; metric++) {
			if (layouts[i].fields[metric].width)
				values[metric] = read_field(table, layouts[i].fields[metric]);
		}
	}
	return is_known;
}

/* A count, then packed entries: a tag that holds a count, an id and a type, and the values. */
static bool decode_tagged(const uint8_t *table, size_t size, double *values)
{
	size_t offset = HEADER_SIZE + sizeof(uint32_t);
	if (size < offset)
		return false;
	for (uint64_t left = load(table + HEADER_SIZE, sizeof(uint32_t)); left > 0; left--) {
		if (size - offset < sizeof(uint64_t))
			return false;
		uint64_t tag = load(table + offset, sizeof(uint64_t));
		unsigned count = tag & 0x3ff, id = tag >> 10 & 0x3ff, type = tag >> 20 & 0xf;
		size_t width = (size_t)1 << type / 2;
		offset += sizeof(uint64_t);
		if (width > sizeof(uint64_t) || size - offset < count * width)
			return false;

		for (size_t i = 0; i < ARRAY_LEN(tagged_fields); i++) {
			struct metrics_field field = { (uint16_t)offset, (uint8_t)width,
						       (uint8_t)count, tagged_fields[i].divisor };
			if (tagged_fields[i].id == id)
				values[tagged_fields[i].metric] = read_field(table, field);
		}
		offset += count * width;
	}
	return true;
}

static void scale_apu(double *values, unsigned revision, uint16_t pci_device)
{
	/* Rembrandt, Raphael, Phoenix and their kin. */
	double steps = revision == REVISION(2, 1) ? 100 : 0;
	for (size_t i = 0; i < ARRAY_LEN(apu_activity); i++) {
		if (apu_activity[i].pci_device == pci_device)
			steps = apu_activity[i].steps;
	}
	values[METRIC_GFX_PERCENT] /= steps > 0 ? steps : NAN;
	values[METRIC_VIDEO_PERCENT] /= steps > 0 ? steps : NAN;

	if (values[METRIC_SOCKET_W] >= SOCKET_UNIT_BOUNDARY)
		values[METRIC_SOCKET_W] /= 1000;
	values[METRIC_CPU_W] /= 1000;
	values[METRIC_GFX_RAIL_W] /= 1000;
}

static void drop_impossible(double *values)
{
	/* Some chips give 0 for what they lack. */
	static const enum amdgpu_metric never_zero[] = {
		METRIC_EDGE_C,     METRIC_HOTSPOT_C,     METRIC_MEMORY_C,           METRIC_CARD_W,
		METRIC_SOCKET_W,   METRIC_GFX_LIMIT_MHZ, METRIC_AVERAGE_MEMORY_MHZ, METRIC_GFX_MV,
		METRIC_PCIE_LANES, METRIC_PCIE_GT_PER_S, METRIC_FABRIC_MHZ,
	};
	for (size_t i = 0; i < ARRAY_LEN(never_zero); i++) {
		if (values[never_zero[i]] == 0)
			values[never_zero[i]] = NAN;
	}
	for (size_t metric = METRIC_GFX_PERCENT; metric <= METRIC_VIDEO_PERCENT; metric++) {
		if (values[metric] > 100)
			values[metric] = NAN;
	}

	double flags = values[METRIC_THERMAL_FLAGS];
	bool doubts_hotspot = !isnan(flags) && values[METRIC_HOTSPOT_C] < LOWEST_HOTSPOT_LIMIT_C;
	values[METRIC_BELIEVED_THERMAL_FLAGS] =
		doubts_hotspot ? (double)((unsigned)flags & ~HOTSPOT_FLAG) : flags;
}

bool metrics_decode(const uint8_t *table, size_t size, uint16_t pci_device, struct metrics *metrics)
{
	for (size_t metric = 0; metric < METRIC_COUNT; metric++)
		metrics->values[metric] = NAN;
	if (size < HEADER_SIZE || size > METRICS_TABLE_MAX || size < load(table, 2))
		return false;

	size = (size_t)load(table, 2);
	unsigned revision = REVISION(table[2], table[3]);
	if (revision == REVISION(1, 9) ? !decode_tagged(table, size, metrics->values)
				       : !decode_fixed(table, size, revision, metrics->values))
		return false;

	metrics->is_apu = revision >= REVISION(2, 0);
	if (metrics->is_apu)
		scale_apu(metrics->values, revision, pci_device);
	drop_impossible(metrics->values);
	return true;
}
