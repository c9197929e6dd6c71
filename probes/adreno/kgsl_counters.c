/*
 * Adreno's hardware counters through KGSL. A read wakes the GPU, so reads pause while it is idle.
 * The totals in a sample are sums kept here, since slumber clears some of the registers.
 */
#include "probes/adreno/kgsl_counters.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/clock.h"
#include "base/parse.h"
#include "probes/adreno/hardware.h"
#include "probes/adreno/kgsl_busy.h"
#include "probes/adreno/kgsl_slots.h"
#include "probes/adreno/kgsl_slumber.h"
#include "probes/adreno/totals.h"
#include "probes/continuity.h"
#include "probes/linux/node.h"

#define SOURCE_NAME "Adreno counters"
#define SWITCH_IS_OFF "the driver's perfcounter switch is off"
#define DEFAULT_IDLE_TIMER_MS 80
#define MAX_CYCLES_PER_NS 3

/* Longer than a slow frame. */
#define PAUSE_AFTER_NS (100 * NS_PER_MS)
/* Without a work signal a pause can lose counts, so only a long idle time starts one. */
#define BLIND_PAUSE_AFTER_NS NS_PER_S
#define BLIND_PAUSE_NS NS_PER_S

/* A number in sysfs that only rises. It is -1 until it has been read. */
struct sysfs_count {
	int fd;
	int64_t value;
	bool (*parse)(const char *text, int64_t *value);
};

struct kgsl {
	const struct adreno_chip *chip; /* NULL if unknown */
	bool has_work_signal;
	int64_t idle_timer_ns;
	bool slumber_clears_core;
	struct continuity continuity;

	/* The request's inputs, then the next two if they are not among them. Those may be NULL. */
	struct kgsl_slots slots;
	const struct kgsl_slot *busy, *cycles;

	struct sysfs_count boots, faults, busy_time;
	bool is_paused;
	bool was_torn;
	bool has_given_all; /* the last sample had every total, fresh from its register */
	int64_t read_at_ns;
	int64_t watched_at_ns; /* all work up to then has been read */
	int64_t worked_at_ns;
};

static bool count_is_known(const struct sysfs_count *count)
{
	return count->fd >= 0;
}

/* A file that fails is given up, so that its silence is not taken for a count that stays. */
static bool count_moved(struct sysfs_count *count)
{
	char text[1024];
	int64_t before = count->value;
	if (count_is_known(count) &&
	    (reread_text(count->fd, text, sizeof(text)) < 0 || !count->parse(text, &count->value)))
		close_fd(&count->fd);
	return count_is_known(count) && count->value != before;
}

static void count_open(struct sysfs_count *count, const char *name,
		       bool (*parse)(const char *text, int64_t *value))
{
	*count = (struct sysfs_count){ root_open(O_RDONLY, KGSL_SYSFS "/%s", name), -1, parse };
	count_moved(count);
}

/* Appends a tag that the probe needs for itself, unless it is there or its group is full. */
static size_t append_own_tag(const struct source *source, uint32_t *tags, size_t count,
			     uint32_t tag)
{
	unsigned used = 0;
	for (size_t i = 0; i < count; i++) {
		if (tags[i] == tag)
			return count;
		used += ADRENO_TAG_GROUP(tags[i]) == ADRENO_TAG_GROUP(tag);
	}
	if (used < adreno_group_capacity(source, ADRENO_TAG_GROUP(tag)))
		tags[count++] = tag;
	return count;
}

static int update_counters(struct source *source, const struct source_request *request)
{
	struct kgsl *kgsl = source->data;
	kgsl->has_given_all = false;
	if (!kgsl->chip) {
		kgsl_slots_choose(&kgsl->slots, request->tags, request->count);
		return 0;
	}

	uint32_t tags[SOURCE_MAX_INPUTS + 2];
	uint32_t busy = adreno_tag(kgsl->chip, "busy"), cycles = adreno_tag(kgsl->chip, "cycles");
	memcpy(tags, request->tags, request->count * sizeof(*tags));
	size_t count = append_own_tag(source, tags, request->count, busy);
	kgsl_slots_choose(&kgsl->slots, tags, append_own_tag(source, tags, count, cycles));

	struct kgsl_slot *cycles_slot = kgsl_slots_find(&kgsl->slots, cycles);
	if (cycles_slot)
		cycles_slot->counts_when_idle = true;
	kgsl->cycles = cycles_slot;
	kgsl->busy = kgsl_slots_find(&kgsl->slots, busy);
	return 0;
}

static int open_counters(struct source *source, const struct source_request *request)
{
	struct kgsl *kgsl = source->data;
	bool carries_on = continuity_holds(&kgsl->continuity);
	int fd = root_open(O_RDWR, KGSL_NODE);
	if (fd < 0)
		return carries_on ? continuity_note_failure(&kgsl->continuity, fd) : fd;

	int64_t boots = kgsl->boots.value, faults = kgsl->faults.value;
	count_open(&kgsl->boots, "reset_count", parse_integer);
	count_open(&kgsl->faults, "snapshot/faultcount", parse_integer);
	if (carries_on) {
		kgsl->boots.value = boots;
		kgsl->faults.value = faults;
	}
	kgsl->busy_time.fd = -1;
	if (kgsl->has_work_signal)
		count_open(&kgsl->busy_time, "gpu_clock_stats", kgsl_parse_clock_stats);

	kgsl->slots.fd = fd;
	kgsl->is_paused = count_is_known(&kgsl->busy_time);
	kgsl->read_at_ns = kgsl->watched_at_ns = 0;
	kgsl->worked_at_ns = clock_now_ns();
	return update_counters(source, request);
}

static void close_counters(struct source *source)
{
	struct kgsl *kgsl = source->data;
	continuity_note_close(&kgsl->continuity);
	kgsl_slots_finish(&kgsl->slots);
	close_fd(&kgsl->boots.fd);
	close_fd(&kgsl->faults.fd);
	close_fd(&kgsl->busy_time.fd);
}

static uint64_t register_of(const struct kgsl *kgsl, const struct kgsl_slot *slot)
{
	return kgsl->slots.entries[slot - kgsl->slots.slots].value;
}

/* After a loss, this is only what the register holds. */
static uint64_t rise_of(const struct kgsl *kgsl, const struct kgsl_slot *slot, enum kgsl_fate fate)
{
	return register_of(kgsl, slot) - (fate == KGSL_RAN_ON ? slot->last : 0);
}

/* A read may itself cause a few cycles, so it takes more than one to the microsecond. */
static bool is_counting(uint64_t rise, int64_t elapsed_ns)
{
	return rise > (uint64_t)(elapsed_ns / NS_PER_US);
}

/* Returns false if a register may have been torn, and this set is to be passed over. */
static bool note_falls(struct kgsl *kgsl, struct kgsl_interval *interval)
{
	bool is_torn = false;
	for (size_t i = 0; i < kgsl->slots.count; i++) {
		const struct kgsl_slot *slot = &kgsl->slots.slots[i];
		uint64_t value = kgsl->slots.entries[i].value;
		if (value >= slot->last)
			is_torn |= adreno_total_may_be_torn(value, slot->last);
		else if (adreno_is_bus_counter(slot->tag))
			interval->bus_fell = true;
		else
			interval->core_fell = true;
	}
	kgsl->was_torn = is_torn && !kgsl->was_torn;
	return !kgsl->was_torn;
}

/* Takes the time anew, since a thread that was preempted before its read left the GPU alone too. */
static void describe_interval(struct kgsl *kgsl, struct kgsl_interval *interval)
{
	int64_t now_ns = clock_now_ns();
	int64_t elapsed_ns = now_ns - kgsl->read_at_ns, unwatched_ns = now_ns - kgsl->watched_at_ns;
	interval->booted = count_moved(&kgsl->boots);
	interval->knows_boots = count_is_known(&kgsl->boots);
	interval->knows_faults = count_is_known(&kgsl->faults);
	interval->could_slumber = elapsed_ns >= kgsl->idle_timer_ns;
	interval->was_unwatched = unwatched_ns >= kgsl->idle_timer_ns;

	const struct kgsl_slot *busy = kgsl->busy, *cycles = kgsl->cycles;
	interval->had_work = !busy || !busy->has_last ||
			     is_counting(rise_of(kgsl, busy, KGSL_RAN_ON), elapsed_ns);
	if (cycles && cycles->has_last) {
		uint64_t value = register_of(kgsl, cycles) / MAX_CYCLES_PER_NS;
		interval->clock_leapt =
			value > cycles->last / MAX_CYCLES_PER_NS +
					(uint64_t)(elapsed_ns + kgsl->idle_timer_ns);
		interval->clock_is_old = value > (uint64_t)(unwatched_ns + kgsl->idle_timer_ns);
	}
}

static int64_t pause_after_ns(const struct kgsl *kgsl)
{
	return count_is_known(&kgsl->busy_time) ? PAUSE_AFTER_NS : BLIND_PAUSE_AFTER_NS;
}

static void add_rises(struct kgsl *kgsl, const struct source_request *request,
		      struct kgsl_fates fates, bool was_idle, struct sample *sample, int64_t now_ns)
{
	for (size_t i = 0; i < kgsl->slots.count; i++) {
		struct kgsl_slot *slot = &kgsl->slots.slots[i];
		bool is_requested = i < request->count;
		if (!slot->is_reserved) {
			sample->gap_reason =
				is_requested ? kgsl->slots.refusal : sample->gap_reason;
			continue;
		}

		enum kgsl_fate fate = adreno_is_bus_counter(slot->tag) ? fates.bus : fates.core;
		if (slot->has_last && fate != KGSL_LOST) {
			uint64_t rise = rise_of(kgsl, slot, fate);
			slot->total += rise;
			if (was_idle && slot != kgsl->cycles)
				slot->counts_when_idle =
					is_counting(rise, now_ns - kgsl->read_at_ns);
		} else if (is_requested && slot->was_given) {
			sample_restart_input(sample, request->inputs[i]);
			sample->gap_reason = slot->has_last
						     ? fates.reason
						     : "the counters start with the first work";
		}
		slot->last = register_of(kgsl, slot);
		slot->has_last = true;
		slot->was_given = is_requested;
		if (is_requested)
			sample->values[request->inputs[i]].total = slot->total;
	}
}

/* What add_rises comes to at nearly every tick, in half the instructions. */
static void add_plain_rises(struct kgsl *kgsl, const struct source_request *request,
			    struct sample *sample)
{
	struct kgsl_slot *slots = kgsl->slots.slots;
	const struct kgsl_read_entry *entries = kgsl->slots.entries;
	for (size_t i = 0, count = kgsl->slots.count; i < count; i++) {
		slots[i].total += entries[i].value - slots[i].last;
		slots[i].last = entries[i].value;
	}
	for (size_t i = 0, count = request->count; i < count; i++)
		sample->values[request->inputs[i]].total = slots[i].total;
}

static int read_registers(struct source *source, const struct source_request *request,
			  struct sample *sample, int64_t now_ns)
{
	struct kgsl *kgsl = source->data;
	bool has_busy = kgsl->busy && kgsl->busy->is_reserved;
	bool may_pause = now_ns - kgsl->worked_at_ns > pause_after_ns(kgsl);
	/* The signal is read first, so that work after the last read of the registers moves it. */
	bool signal_moved = (may_pause || !has_busy) && count_moved(&kgsl->busy_time);

	int error = kgsl_slots_read(&kgsl->slots, now_ns);
	if (error) {
		source->failure = error == -EPERM ? SWITCH_IS_OFF : NULL;
		return continuity_note_failure(&kgsl->continuity, error);
	}
	struct kgsl_interval interval = { 0 };
	if (!note_falls(kgsl, &interval))
		return SOURCE_NO_SAMPLE;
	describe_interval(kgsl, &interval);

	struct kgsl_fates fates = { KGSL_LOST, KGSL_LOST, "the GPU was reset" };
	bool is_disturbed =
		interval.booted || interval.core_fell || interval.bus_fell || interval.clock_leapt;
	if (is_disturbed && count_moved(&kgsl->faults) && kgsl->faults.value > 0)
		sample->gpu_was_reset = true;
	else
		fates = kgsl_judge_interval(&interval, &kgsl->slumber_clears_core);

	bool has_work = has_busy ? is_counting(rise_of(kgsl, kgsl->busy, fates.core),
					       now_ns - kgsl->read_at_ns)
				 : signal_moved || !count_is_known(&kgsl->busy_time);
	if (kgsl->has_given_all && has_work && fates.core == KGSL_RAN_ON &&
	    fates.bus == KGSL_RAN_ON)
		add_plain_rises(kgsl, request, sample);
	else
		add_rises(kgsl, request, fates, has_busy && !has_work, sample, now_ns);
	kgsl->has_given_all = !kgsl->slots.refusal;
	if (has_work)
		kgsl->worked_at_ns = now_ns;
	kgsl->is_paused = may_pause && !has_work;
	kgsl->read_at_ns = kgsl->watched_at_ns = now_ns;
	return 0;
}

/* The GPU has had no work since the last read, so all that counts work stands still. */
static void repeat_totals(struct kgsl *kgsl, const struct source_request *request,
			  struct sample *sample)
{
	kgsl->has_given_all = false;
	for (size_t i = 0; i < request->count; i++) {
		struct kgsl_slot *slot = &kgsl->slots.slots[i];
		slot->was_given = !slot->counts_when_idle;
		if (slot->was_given)
			sample->values[request->inputs[i]].total = slot->total;
		else
			sample->gap_reason =
				"counters that run without work are not read while the GPU is idle";
	}
}

static int read_counters(struct source *source, const struct source_request *request,
			 struct sample *sample)
{
	struct kgsl *kgsl = source->data;
	int64_t now_ns = sample->begun_ns;
	if (kgsl->is_paused && count_moved(&kgsl->busy_time)) {
		kgsl->is_paused = false;
		kgsl->worked_at_ns = now_ns;
	}
	if (!kgsl->is_paused)
		return read_registers(source, request, sample, now_ns);
	if (!count_is_known(&kgsl->busy_time))
		return now_ns - kgsl->watched_at_ns < BLIND_PAUSE_NS
			       ? SOURCE_NO_SAMPLE
			       : read_registers(source, request, sample, now_ns);

	/* At the first tick the work signal has had no time to move, idle GPU or not. */
	bool is_first = !kgsl->watched_at_ns;
	kgsl->watched_at_ns = now_ns;
	if (is_first)
		return SOURCE_NO_SAMPLE;
	repeat_totals(kgsl, request, sample);
	return 0;
}

static const struct source_ops counter_ops = {
	.open = open_counters,
	.update = update_counters,
	.read = read_counters,
	.close = close_counters,
	.destroy = source_free_data,
	.add_raw = adreno_add_raw,
};

/* The switch's file may be closed to us. An empty read is refused before it can wake the GPU. */
static bool is_switched_off(int fd)
{
	struct kgsl_read nothing = { 0 };
	return node_ioctl(fd, KGSL_PERFCOUNTER_READ, &nothing) == -EPERM;
}

static int64_t read_idle_timer_ns(void)
{
	int64_t ms;
	if (root_read_integer(&ms, KGSL_SYSFS "/idle_timer") < 0)
		ms = DEFAULT_IDLE_TIMER_MS;
	return MAX(MIN(ms, 1000), 10) * NS_PER_MS;
}

static void add_source(struct gpu *gpu, int fd, double max_hz, bool has_work_signal)
{
	struct kgsl_device_info info = { 0 };
	struct kgsl_get_property property = { KGSL_PROPERTY_DEVICE_INFO, &info, sizeof(info) };
	int error = node_ioctl(fd, KGSL_GET_PROPERTY, &property);
	if (error) {
		gpu_add_file_obstacle(gpu, SOURCE_NAME, KGSL_NODE, error);
		return;
	}
	const struct adreno_chip *chip = adreno_chip_find(info.chip_id);
	if (!gpu->identity.name[0])
		format_into(gpu->identity.name, sizeof(gpu->identity.name), "%s",
			    chip ? chip->name : "Adreno");
	if (is_switched_off(fd)) {
		gpu_add_switch(gpu, SOURCE_NAME, KGSL_SYSFS "/perfcounter", "1", SWITCH_IS_OFF);
		return;
	}

	struct kgsl *kgsl = xcalloc(1, sizeof(*kgsl));
	kgsl->has_work_signal = has_work_signal;
	kgsl->chip = chip;
	kgsl->idle_timer_ns = read_idle_timer_ns();

	struct source *source = source_create(gpu, SOURCE_NAME, &counter_ops, kgsl);
	source->reports_resets = true;
	source->power = SOURCE_WAKES_ON_READ;
	/* Work must be read before the GPU slumbers on it, even by a tick that is late. */
	source->max_period_ns = kgsl->idle_timer_ns / 2;
	adreno_describe(source, info.chip_id, max_hz, kgsl_count_slots, fd);
}

void kgsl_add_counters(struct gpu *gpu, double max_hz, bool has_work_signal)
{
	int fd = node_open_or_explain(gpu, SOURCE_NAME);
	if (fd >= 0)
		add_source(gpu, fd, max_hz, has_work_signal);
	close_fd(&fd);
}
