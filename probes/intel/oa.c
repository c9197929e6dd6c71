/*
 * Counters inside an i915 GPU, from its OA unit. A stream holds the GPU out of RC6, and no other
 * profiler can open one meanwhile, so all are on request. No input signals work, since the daemon
 * would then open the stream on behalf of other sources.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdlib.h>

#include "base/clock.h"
#include "probes/intel/intel.h"
#include "probes/intel/oa_counters.h"
#include "probes/intel/oa_device.h"
#include "probes/intel/oa_stream.h"
#include "probes/linux/node.h"
#include "probes/linux/process.h"
#include "probes/linux/runtime_pm.h"
#include "probes/offer.h"

#define SOURCE "OA counters"
#define PARANOID "/proc/sys/dev/i915/perf_stream_paranoid"
#define NOT_PERMITTED "i915 opens them only with CAP_PERFMON while perf_stream_paranoid is 1"
#define CAP_PERFMON_BIT 38 /* older headers lack CAP_PERFMON */

/* The kernel hands reports over every 5 ms. Its buffer holds 65,536, context switches included. */
#define MIN_PERIOD_NS (10 * NS_PER_MS)
#define MAX_PERIOD_NS (500 * NS_PER_MS)

struct oa {
	struct array sets; /* struct oa_set */

	/* While it is open. */
	struct igt igt;
	struct oa_stream stream;
	unsigned set_input;
	struct igt_counter slots[OA_SLOTS]; /* all NULL for one that this chip turns out to lack */
	uint64_t totals[OA_CYCLES_INPUT + 1];
};

static const struct igt_set *find_set(const struct igt *igt, const char *symbol)
{
	const struct igt_set *set = igt_next_set(igt, NULL);
	while (set && strcmp(set->symbol, symbol) != 0)
		set = igt_next_set(igt, set);
	return set;
}

static void fill_slots(struct oa *oa, const struct oa_set *offered, const struct igt_set *set)
{
	memset(oa->slots, 0, sizeof(oa->slots));
	for (int i = 0; i < set->counter_count; i++) {
		struct igt_counter counter = igt_counter_at(&oa->igt, set, i);
		for (unsigned slot = 0; slot < offered->slot_count; slot++) {
			if (strcmp(offered->slot_symbols[slot], counter.head->symbol) == 0)
				oa->slots[slot] = counter;
		}
	}
}

static int start_stream(struct source *source, int node)
{
	struct oa *oa = source->data;
	struct igt_chip chip;
	int error = oa_query_chip(node, &chip), timestamp_hz = oa_query_timestamp_hz(node);
	if (error < 0 || timestamp_hz < 0)
		return MIN(error, timestamp_hz);
	const struct igt_failure *failure = igt_init(&oa->igt, &chip);
	if (failure) {
		source->failure = failure->reason;
		return -ENODEV;
	}

	const struct oa_set *offered =
		(const struct oa_set *)oa->sets.data + (oa->set_input - OA_FIRST_SET_INPUT);
	const struct igt_set *set = find_set(&oa->igt, offered->symbol);
	if (!set)
		return -ENODEV;
	fill_slots(oa, offered, set);

	int fd = oa_open_stream(source->gpu, node, &oa->igt, set, timestamp_hz);
	if (fd == -EACCES)
		source->failure = NOT_PERMITTED;
	else if (fd == -EBUSY)
		source->failure = "another program is using the GPU's only OA stream";
	return fd < 0 ? fd : oa_stream_start(&oa->stream, fd, &oa->igt, set, timestamp_hz);
}

static void close_oa(struct source *source)
{
	struct oa *oa = source->data;
	close_fd(&oa->stream.fd);
}

static int open_oa(struct source *source, const struct source_request *request)
{
	struct oa *oa = source->data;
	oa->set_input = request->inputs[request->count - 1];
	int node = root_open(O_RDWR, "%s", source->gpu->identity.node);
	int error = node < 0 ? node : start_stream(source, node);
	close_fd(&node);
	if (error < 0)
		close_oa(source);
	return error;
}

/* All of a set is counted anyway, so the stream runs on while any recording wants that set. */
static int update_oa(struct source *source, const struct source_request *request)
{
	const struct oa *oa = source->data;
	for (size_t i = 0; i < request->count; i++) {
		if (request->inputs[i] == oa->set_input)
			return 0;
	}
	return -EBUSY;
}

static void add_span(struct oa *oa, const struct oa_span *span, struct sample *sample)
{
	for (unsigned slot = 0; slot < OA_SLOTS; slot++) {
		if (!oa->slots[slot].head)
			continue;
		oa->totals[slot] += oa_counter_rise(&oa->igt, oa->slots[slot], &span->deltas);
		sample->values[slot].total = oa->totals[slot];
	}
	oa->totals[OA_CYCLES_INPUT] += span->deltas.values[oa->stream.set->clock_offset];
	sample->values[OA_CYCLES_INPUT].total = oa->totals[OA_CYCLES_INPUT];
	sample->values[oa->set_input].level = 1;
}

static const char *explain_missing(const struct oa *oa, const struct source_request *request)
{
	for (size_t i = request->count; i-- > 0;) {
		unsigned input = request->inputs[i];
		if (input >= OA_FIRST_SET_INPUT && input != oa->set_input)
			return "another metric set is on";
		if (input < OA_SLOTS && !oa->slots[input].head)
			return "this chip lacks the unit that a counter is about";
	}
	return NULL;
}

static int read_oa(struct source *source, const struct source_request *request,
		   struct sample *sample)
{
	struct oa *oa = source->data;
	struct oa_span span;
	int error = oa_stream_read(&oa->stream, &span);
	if (error == -EPIPE)
		source->failure = oa->stream.failure;
	if (error < 0)
		return error == -EAGAIN ? SOURCE_NO_SAMPLE : error;

	add_span(oa, &span, sample);
	sample->time_ns = span.end_ns;
	sample->restarted = sample->has_more = span.is_first;
	sample->gap_reason = explain_missing(oa, request);
	return 0;
}

static void destroy_oa(struct source *source)
{
	struct oa *oa = source->data;
	array_finish(&oa->sets);
	free(oa);
}

static const struct source_ops oa_ops = {
	.open = open_oa,
	.read = read_oa,
	.close = close_oa,
	.destroy = destroy_oa,
	.update = update_oa,
};

/* Asking the driver might wake the GPU. Where these files cannot be read, opening will tell. */
static bool is_permitted(void)
{
	int64_t is_paranoid;
	char status[4096];
	if (root_read_integer(&is_paranoid, PARANOID) < 0 || !is_paranoid)
		return true;
	const char *held = process_read_status(0, "CapEff", status, sizeof(status));
	uint64_t enough = UINT64_C(1) << CAP_PERFMON_BIT | UINT64_C(1) << CAP_SYS_ADMIN;
	return !held || (strtoull(held, NULL, 16) & enough);
}

/* A sleeping GPU is taken to have every unit, since asking would wake it. */
static bool describe_chip(struct gpu *gpu, struct igt_chip *chip)
{
	*chip = (struct igt_chip){ .device_id = gpu->identity.pci_device };
	igt_topology_init_full(&chip->topology);
	if (gpu_is_suspended(gpu))
		return true;

	int node = root_open(O_RDWR, "%s", gpu->identity.node);
	int error = node < 0 ? node : oa_query_chip(node, chip);
	close_fd(&node);
	if (error < 0)
		gpu_add_file_obstacle(gpu, SOURCE, gpu->identity.node, error);
	return error == 0;
}

static void add_source(struct gpu *gpu, const struct igt *igt)
{
	struct oa *oa = xcalloc(1, sizeof(*oa));
	oa->stream.fd = -1;
	struct source *source = source_create(gpu, SOURCE, &oa_ops, oa);
	source->power = SOURCE_AWAKE_WHILE_OPEN;
	source->min_period_ns = MIN_PERIOD_NS;
	source->max_period_ns = MAX_PERIOD_NS;
	source->is_slow = true; /* opening waits for the GPU, and must not hold up other sources */
	oa_add_counters(source, igt, &oa->sets);
	offer_source(source);
}

void intel_attach_oa(struct gpu *gpu)
{
	struct igt_chip chip;
	if (!gpu_has_driver(gpu, "i915") || !gpu->identity.node[0] ||
	    !root_exists("%s/metrics", gpu->identity.card_dir) || !describe_chip(gpu, &chip))
		return;

	struct igt igt;
	const struct igt_failure *failure = igt_init(&igt, &chip);
	if (failure)
		gpu_add_quiet_obstacle(gpu, SOURCE, failure->fix, failure->reason);
	if (!is_permitted())
		gpu_add_quiet_obstacle(gpu, SOURCE,
				       "record through gputapd, or as root: sysctl "
				       "dev.i915.perf_stream_paranoid=0",
				       NOT_PERMITTED);
	else if (!failure)
		add_source(gpu, &igt);
}
