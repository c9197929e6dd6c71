#include "probes/mali/dump.h"

#include <string.h>

#include "base/clock.h"
#include "base/util.h"
#include "probes/mali/layout.h"

#define FLAT_BLOCK_SIZE 64
#define FLAT_BLOCK_BYTES (FLAT_BLOCK_SIZE * sizeof(uint32_t))

/* Long enough to hold a slow frame, and short enough to follow a governor. */
#define CLOCK_SPAN_NS (50 * NS_PER_MS)
/* The driver takes cycles and time at different moments, which would skew a shorter one. */
#define SHORTEST_CLOCK_MEASURE_NS (4 * NS_PER_MS)

void mali_set_flat_block_sizes(struct mali_hardware *hardware)
{
	for (enum mali_block block = 0; block < MALI_BLOCK_COUNT; block++)
		hardware->block_sizes[block] = FLAT_BLOCK_SIZE;
}

size_t mali_flat_dump_size(const struct mali_hardware *hardware)
{
	unsigned core_positions = 64 - (unsigned)__builtin_clzll(hardware->core_mask);
	return (2 + hardware->l2_slices + core_positions) * FLAT_BLOCK_BYTES;
}

void mali_dump_from_flat(struct mali_dump *dump, const struct mali_hardware *hardware,
			 const unsigned char *data)
{
	const uint64_t masks[MALI_BLOCK_COUNT] = {
		[MALI_FRONTEND] = 1,
		[MALI_TILER] = 1,
		[MALI_MEMORY] = UINT64_MAX >> (64 - hardware->l2_slices),
		[MALI_SHADER] = hardware->core_mask,
	};
	for (enum mali_block block = 0; block < MALI_BLOCK_COUNT; block++) {
		unsigned count = 0;
		for (uint64_t mask = masks[block]; mask; mask >>= 1, data += FLAT_BLOCK_BYTES) {
			if (mask & 1)
				dump->instances[block][count++] = data;
		}
		dump->instance_counts[block] = count;
	}
	dump->value_bytes = sizeof(uint32_t);
	dump->end_ns = 0;
	dump->powered_cycles = READING_MISSING;
	dump->fault = NULL;
}

/*
 * Returns false if an instance stopped at the limit of its 32-bit register. kinstr_prfcnt widens
 * such a value with no flag, and may add others to it. No true count gets that far in one period.
 */
static bool add_instances(const struct mali_dump *dump, uint32_t tag, uint64_t *total)
{
	const unsigned char *const *instances = dump->instances[MALI_TAG_BLOCK(tag)];
	size_t offset = MALI_TAG_INDEX(tag) * dump->value_bytes;
	uint64_t sum = 0;
	for (unsigned i = 0; i < dump->instance_counts[MALI_TAG_BLOCK(tag)]; i++) {
		uint64_t wide;
		uint32_t narrow;
		if (dump->value_bytes == sizeof(wide)) {
			memcpy(&wide, instances[i] + offset, sizeof(wide));
		} else {
			memcpy(&narrow, instances[i] + offset, sizeof(narrow));
			wide = narrow;
		}
		if (wide >= UINT32_MAX)
			return false;
		sum += wide;
	}
	*total += sum;
	return true;
}

static void measure_clock(struct mali_clock *clock, int64_t time_ns)
{
	double *highest = clock->highest_per_ns;
	int64_t elapsed_ns = time_ns - clock->measured_ns;
	if (time_ns - clock->span_began_ns >= CLOCK_SPAN_NS) {
		clock->span_began_ns = time_ns;
		highest[1] = elapsed_ns < CLOCK_SPAN_NS ? highest[0] : 0;
		highest[0] = 0;
	}
	highest[0] = MAX(highest[0], (double)clock->unmeasured_cycles / (double)elapsed_ns);
	clock->measured_ns = time_ns;
	clock->unmeasured_cycles = 0;
}

/* Never adds 0, so that an idle GPU is 0 % busy and not 0 of 0. */
static bool add_clock(struct mali_clock *clock, uint64_t cycles, int64_t time_ns, uint64_t *total)
{
	double elapsed_ns = (double)MAX(time_ns - clock->dumped_ns, 0);
	clock->dumped_ns = time_ns;
	if (cycles == READING_MISSING)
		return false;
	clock->unmeasured_cycles += cycles;
	if (time_ns - clock->measured_ns >= SHORTEST_CLOCK_MEASURE_NS)
		measure_clock(clock, time_ns);
	double per_ns = MAX(clock->highest_per_ns[0], clock->highest_per_ns[1]);
	*total += 1 + MAX(cycles, (uint64_t)MIN(per_ns * elapsed_ns, 0x1p62));
	return true;
}

/* The offset is taken afresh because the raw clock drifts, and stops during system suspend. */
static int64_t on_trace_clock(uint64_t raw_ns, int64_t began_ns)
{
	if (raw_ns == 0)
		return 0;
	int64_t time_ns = (int64_t)(raw_ns + (uint64_t)clock_offset_ns(CLOCK_MONOTONIC_RAW));
	return time_ns >= began_ns && time_ns <= clock_now_ns() ? time_ns : 0;
}

void mali_dump_to_sample(const struct mali_dump *dump, const struct source_request *request,
			 struct mali_totals *totals, struct sample *sample)
{
	sample->time_ns = on_trace_clock(dump->end_ns, totals->began_ns);
	for (size_t i = 0; i < request->count; i++) {
		unsigned input = request->inputs[i];
		const char *loss = NULL;
		uint64_t *total = &totals->by_input[input];
		if (request->tags[i] == MALI_TAG_CLOCK)
			loss = add_clock(&totals->clock, dump->powered_cycles,
					 sample->time_ns ? sample->time_ns : clock_now_ns(), total)
				       ? NULL
				       : "the driver gave no count of its clock";
		else if (dump->instance_counts[MALI_TAG_BLOCK(request->tags[i])] == 0)
			loss = "the driver left a block out of the sample";
		else if (!add_instances(dump, request->tags[i], total))
			loss = "a counter reached its 32-bit limit";
		if (loss) {
			sample_restart_input(sample, input);
			sample->gap_reason = loss;
		}
		sample->values[input].total = *total;
	}
	if (dump->fault) {
		sample->gap_reason = dump->fault;
		sample->restarted = true;
	}
}
