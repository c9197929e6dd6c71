#include "probes/intel/oa_counters.h"

#include <string.h>

#include "base/util.h"
#include "probes/intel/oa_stream.h"

#define MAIN_SET "RenderBasic"
#define BYTES_PER_SECOND (UNIT_BYTE | PER(UNIT_SECOND))

/* No span holds this much. It is a difference of two counters that came out below 0. */
#define UNDERFLOW 0x1p56

/* DG2 and later call an EU an XVE. */
static const char *const synonyms[][2] = {
	{ "EuActive", "XveActive" },
	{ "EuStall", "XveStall" },
	{ "EuThreadOccupancy", "XveThreadOccupancy" },
};

/* In these formulas, a counter of MAIN_SET stands for its total. */
static const struct counter_spec common_counters[] = {
	{ NAME_READ_BANDWIDTH, "Bytes that the GPU read from memory or from the CPU's cache.",
	  BYTES_PER_SECOND, GROUP_MEMORY, "GtiReadThroughput / t", COUNTER_ON_REQUEST },
	{ NAME_WRITE_BANDWIDTH, "Bytes that the GPU wrote to memory or to the CPU's cache.",
	  BYTES_PER_SECOND, GROUP_MEMORY, "GtiWriteThroughput / t", COUNTER_ON_REQUEST },
	{ NAME_ACTIVE_CYCLES, "Cycles in which the render engine had work.", PER(UNIT_SECOND),
	  GROUP_SYSTEM, "GpuBusy / 100 / t", COUNTER_ON_REQUEST },
	{ NAME_SHADER_BUSY, "Share of active cycles in which the average EU held a thread.",
	  UNIT_PERCENT, GROUP_COMPUTE, "100 * (EuActive + EuStall) / GpuBusy", COUNTER_ON_REQUEST },
	{ NAME_ARITHMETIC, "Share of active cycles in which the average EU ran an instruction.",
	  UNIT_PERCENT, GROUP_COMPUTE, "100 * EuActive / GpuBusy", COUNTER_ON_REQUEST },
	{ NAME_SHADER_STALL,
	  "Share of active cycles in which the average EU held threads that all waited.",
	  UNIT_PERCENT, GROUP_COMPUTE, "100 * EuStall / GpuBusy", COUNTER_ON_REQUEST },
	{ NAME_OCCUPANCY,
	  "Share of the EUs' places for threads that were taken, over active cycles.", UNIT_PERCENT,
	  GROUP_COMPUTE, "100 * EuThreadOccupancy / GpuBusy", COUNTER_ON_REQUEST },
	{ NAME_TEXTURE, "Share of active cycles in which the samplers worked.", UNIT_PERCENT,
	  GROUP_MEMORY, "100 * SamplersBusy / GpuBusy", COUNTER_ON_REQUEST },
	{ NAME_TEXTURE_STALL,
	  "Share of active cycles in which the samplers held up the EUs' requests.", UNIT_PERCENT,
	  GROUP_MEMORY, "100 * SamplerBottleneck / GpuBusy", COUNTER_ON_REQUEST },
	{ NAME_TEXTURE_L1_MISSES, "Share of texel lookups that missed the samplers' L1 cache.",
	  UNIT_PERCENT, GROUP_MEMORY, "100 * SamplerTexelMisses / SamplerTexels",
	  COUNTER_ON_REQUEST },
};

static double cycles_of(const struct igt_set *set, const struct igt_deltas *deltas)
{
	return (double)deltas->values[set->clock_offset];
}

static double amount_of(const struct igt *igt, struct igt_counter counter,
			const struct igt_deltas *deltas)
{
	double value = igt_evaluate(igt, counter, deltas);
	bool is_percent = counter.tail->unit == IGT_UNIT_PERCENT;
	return is_percent ? value * cycles_of(counter.head->set, deltas) : value;
}

uint64_t oa_counter_rise(const struct igt *igt, struct igt_counter counter,
			 const struct igt_deltas *deltas)
{
	double amount = amount_of(igt, counter, deltas);
	return amount > 0 && amount < UNDERFLOW ? (uint64_t)(amount + 0.5) : 0;
}

/*
 * Whether the amounts of two spans add up to that of both. The equations are code, so this tries
 * one: its amount must double with the raw counters, and not depend on the cycles, unless it counts
 * them. That leaves out times, clock rates, ratios of events, and what streams do not carry.
 */
static bool adds_up(const struct igt *igt, struct igt_counter counter, bool counters_ascend)
{
	const struct igt_set *set = counter.head->set;
	struct igt_deltas once = { 0 }, twice = { 0 };
	for (int i = set->clock_offset; i < set->perfcnt_offset; i++) {
		once.values[i] = (uint64_t)(counters_ascend ? i : set->perfcnt_offset - i) << 24;
		twice.values[i] = 2 * once.values[i];
	}
	if (counter.tail->unit == IGT_UNIT_PERCENT)
		twice.values[set->clock_offset] *= 3;
	double ratio = amount_of(igt, counter, &twice) / amount_of(igt, counter, &once);
	return ratio > 1.999 && ratio < 2.001;
}

static uint32_t unit_of(struct igt_counter counter)
{
	switch (counter.tail->unit) {
	case IGT_UNIT_PERCENT:
		return UNIT_PERCENT;
	case IGT_UNIT_BYTES:
		return BYTES_PER_SECOND;
	case IGT_UNIT_PIXELS:
		return UNIT_PIXEL | PER(UNIT_SECOND);
	default:
		return PER(UNIT_SECOND);
	}
}

static uint32_t group_of(struct igt_counter counter)
{
	switch (counter.tail->unit) {
	case IGT_UNIT_BYTES:
	case IGT_UNIT_TEXELS:
		return GROUP_MEMORY;
	case IGT_UNIT_PIXELS:
		return GROUP_FRAGMENTS;
	default:
		return GROUP_SYSTEM;
	}
}

static void add_counter(struct source *source, struct igt_counter counter, unsigned slot)
{
	const char *set = counter.head->set->symbol, *symbol = counter.head->symbol;
	char name[128], total[96], formula[128];
	format_into(name, sizeof(name), "%s.%s", set, symbol);
	format_into(total, sizeof(total), "slot_%u * %s", slot, set);
	format_into(formula, sizeof(formula), "%s / %s", total,
		    counter.tail->unit == IGT_UNIT_PERCENT ? "cycles" : "t");
	struct counter_spec spec = {
		name,    counter.head->description, unit_of(counter), group_of(counter),
		formula, COUNTER_ON_REQUEST,
	};
	source_add_counters(source, &spec, 1);
	if (strcmp(set, MAIN_SET) == 0)
		source_define(source, symbol, total);
}

static void add_common_counters(struct source *source)
{
	for (size_t i = 0; i < ARRAY_LEN(synonyms); i++)
		source_define(source, synonyms[i][0], synonyms[i][1]);
	source_add_counters(source, common_counters, ARRAY_LEN(common_counters));
}

static void add_set(struct source *source, const struct igt *igt, const struct igt_set *set,
		    struct array *sets)
{
	struct counter_block block = {
		set->symbol,
		"A metric set. All of its counters can be on at once, but none of another set's.",
		COUNTER_SET,
	};
	struct source_input is_on = { INPUT_LEVEL, .block = source_add_block(source, block) };
	if (source_add_input(source, set->symbol, is_on) < 0)
		return;

	struct oa_set added = { .symbol = set->symbol };
	for (int i = 0; i < set->counter_count && added.slot_count < OA_SLOTS; i++) {
		struct igt_counter counter = igt_counter_at(igt, set, i);
		if (!adds_up(igt, counter, true) && !adds_up(igt, counter, false))
			continue;
		add_counter(source, counter, added.slot_count);
		added.slot_symbols[added.slot_count++] = counter.head->symbol;
	}
	array_append(sets, &added, sizeof(added));
	if (strcmp(set->symbol, MAIN_SET) == 0)
		add_common_counters(source);
}

/*
 * The hundreds of sets from Ext1 on each look at one unit, and TestOa counts only made-up events.
 */
static bool is_offered(const struct igt_set *set)
{
	return oa_stream_reads_format(set->report_format) && strncmp(set->symbol, "Ext", 3) != 0 &&
	       strcmp(set->symbol, "TestOa") != 0;
}

void oa_add_counters(struct source *source, const struct igt *igt, struct array *sets)
{
	for (unsigned slot = 0; slot < OA_SLOTS; slot++) {
		char name[16];
		format_into(name, sizeof(name), "slot_%u", slot);
		source_add_input(source, name, (struct source_input){ .kind = INPUT_TOTAL });
	}
	source_add_input(source, "cycles", (struct source_input){ .kind = INPUT_TOTAL });
	for (const struct igt_set *set = NULL; (set = igt_next_set(igt, set));) {
		if (is_offered(set))
			add_set(source, igt, set, sets);
	}
}
