#include "metrics/reader/cpu_clocks.h"

#include <stdlib.h>

#include "metrics/reader/gauges.h"

/* Of a larger machine, these first ones stand for all. */
#define MAX_CPUS GAUGE_MAX_INPUTS

/* A machine that seems to have more has a clock for each CPU, and counts as one cluster. */
#define MAX_CLUSTERS 5

struct traced_cpu {
	struct gauge_input clock, limit;
	uint64_t highest_khz; /* that it was seen to run at */
	uint64_t top_khz;     /* from CpuInfo, or 0 */
};

struct cpu_clock_reader {
	struct traced_cpu cpus[MAX_CPUS];
	size_t count; /* up to the last that had an event */
	struct gauge_input top;
};

struct cpu_clock_reader *cpu_clocks_create(void)
{
	return xcalloc(1, sizeof(struct cpu_clock_reader));
}

void cpu_clocks_destroy(struct cpu_clock_reader *clocks)
{
	free(clocks);
}

static struct traced_cpu *cpu_of_event(struct cpu_clock_reader *clocks, uint64_t number)
{
	if (number >= MAX_CPUS)
		return NULL;
	clocks->count = MAX(clocks->count, (size_t)number + 1);
	return &clocks->cpus[number];
}

static double hertz_of(uint64_t freq_khz)
{
	return freq_khz ? (double)freq_khz * HZ_PER_KHZ : NAN;
}

void cpu_clocks_add(struct reader *reader, uint64_t cpu, uint64_t freq_khz, int64_t time_ns,
		    bool is_from_ftrace)
{
	struct traced_cpu *traced = cpu_of_event(reader->cpu_clocks, cpu);
	if (!traced)
		return;
	traced->highest_khz = MAX(traced->highest_khz, freq_khz);
	gauges_add(reader, &traced->clock, time_ns, hertz_of(freq_khz), is_from_ftrace);
}

bool cpu_clocks_read_frequency(struct reader *reader, struct bytes event, int64_t time_ns)
{
	uint64_t clock[CPU_FREQUENCY_CPU + 1] = { 0 };
	if (!decode_numbers(event, clock, ARRAY_LEN(clock)))
		return false;
	cpu_clocks_add(reader, clock[CPU_FREQUENCY_CPU], clock[CPU_FREQUENCY_KHZ], time_ns, true);
	return true;
}

void cpu_clocks_read_limits(struct reader *reader, const struct wire_record *limits,
			    int64_t time_ns)
{
	struct traced_cpu *cpu = cpu_of_event(reader->cpu_clocks, limits->numbers[CPU_LIMITS_CPU]);
	if (cpu)
		gauges_add(reader, &cpu->limit, time_ns,
			   hertz_of(limits->numbers[CPU_LIMITS_MAX_KHZ]), true);
}

bool cpu_clocks_read_generic(struct reader *reader, const struct decoded_packet *packet)
{
	struct wire_record event;
	if (!decode_record(packet->payload, &event) || !reader_note_packet(reader, packet))
		return false;
	cpu_clocks_add(reader, event.numbers[KERNEL_FREQUENCY_CPU],
		       event.numbers[KERNEL_FREQUENCY_HZ] / HZ_PER_KHZ, packet->time_ns, false);
	return true;
}

static uint64_t top_khz_of(struct bytes cpu)
{
	uint64_t top_khz = 0;
	for (struct wire_field field; wire_next(&cpu, &field);) {
		if (field.tag == VARINT(CPU_INFO_FREQUENCY_KHZ))
			top_khz = MAX(top_khz, field.number);
	}
	return top_khz;
}

bool cpu_clocks_read_info(struct reader *reader, const struct decoded_packet *packet)
{
	struct bytes in = packet->payload;
	size_t number = 0;
	for (struct wire_field field; wire_next(&in, &field);) {
		if (field.tag == BYTES(CPU_INFO_CPU) && number < MAX_CPUS)
			reader->cpu_clocks->cpus[number++].top_khz = top_khz_of(field.bytes);
	}
	return in.next == in.end;
}

/* Neighbours that share a clock reach the same highest value. A CPU with no events adds nothing. */
static size_t find_first_cpus(const struct cpu_clock_reader *clocks,
			      size_t firsts[MAX_CLUSTERS + 1])
{
	size_t count = 0;
	uint64_t last_khz = 0;
	for (size_t i = 0; i < clocks->count; i++) {
		const struct traced_cpu *cpu = &clocks->cpus[i];
		uint64_t khz = cpu->top_khz ? cpu->top_khz : cpu->highest_khz;
		if (count > 0 && (khz == 0 || khz == last_khz))
			continue;
		if (count == MAX_CLUSTERS) {
			count = 1;
			break;
		}
		firsts[count++] = i;
		last_khz = khz;
	}
	firsts[count] = clocks->count;
	return count;
}

static void attach(struct reader *reader, struct gauge_input *input, const char *name,
		   const char *suffix, const char *description)
{
	char whole[64];
	format_into(whole, sizeof(whole), "%s%s", name, suffix);
	gauges_attach(reader, &(struct gauge_spec){ whole, "Hz", .description = description },
		      input);
}

void cpu_clocks_find_clusters(struct reader *reader)
{
	struct cpu_clock_reader *clocks = reader->cpu_clocks;
	size_t firsts[MAX_CLUSTERS + 1], count = find_first_cpus(clocks, firsts), fastest = 0;
	/* An idle cluster may never show its top clock, but a phone's fastest is its last. */
	for (size_t i = 1; i < count; i++) {
		if (clocks->cpus[firsts[i]].top_khz >= clocks->cpus[firsts[fastest]].top_khz)
			fastest = i;
	}
	for (size_t i = 0; i < count; i++) {
		char suffix[32] = "";
		if (i != fastest)
			format_into(suffix, sizeof(suffix), " (cluster of CPU %zu)", firsts[i]);
		for (size_t cpu = firsts[i]; cpu < firsts[i + 1]; cpu++) {
			attach(reader, &clocks->cpus[cpu].clock, NAME_CPU_FREQUENCY, suffix,
			       "The clock.");
			attach(reader, &clocks->cpus[cpu].limit, NAME_CPU_FREQUENCY_LIMIT, suffix,
			       "The highest clock that is allowed now.");
		}
	}
	uint64_t top_khz = count ? clocks->cpus[firsts[fastest]].top_khz : 0;
	if (top_khz) {
		attach(reader, &clocks->top, NAME_CPU_TOP_FREQUENCY, "",
		       "The highest clock of the hardware.");
		gauges_put(reader, &clocks->top, reader->run->origin_ns, hertz_of(top_khz));
	}
}
