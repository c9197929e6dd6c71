/*
 * Qualcomm's KGSL driver. Calls are decoded by byte offset, so that they check gputap's structs.
 * fake_adreno.py says what each cell means.
 */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "tests/support/adreno_model.h"
#include "tests/support/fake_device.h"
#include "tests/support/fake_job.h"

#define SYSFS "/sys/class/kgsl/kgsl-3d0"
#define IDLE_TIMER_NS (80 * NS_PER_MS)
#define FREE 0xffffffff
#define VBIF 0x0d

#define FIELD(type, argument, offset) (*(type *)((char *)(argument) + (offset)))

/* Looked up once, since a benchmark calls in here a thousand times a second. */
#define CELL(name) \
	(*__extension__({ \
		static volatile int64_t *cell; \
		cell ? cell : (cell = fake_cell(#name)); \
	}))

struct slot {
	uint32_t countable;
	struct model_rate rate;
	const struct fake_file *owner; /* NULL if the slot is free */
	uint64_t cleared_at;           /* what a bus counter had counted by then */
};

static struct slot slots[MODEL_GROUPS][MODEL_MAX_SLOTS];
static struct model_time counted;
static const struct fake_job *job;
static double busy_seconds;
static int64_t now_ns, touched_ns, boots, faults_seen;
static bool is_awake;

/* For gpubusy: the window that is open, and the last that was finished. */
static struct window {
	double powered, worked;
} window, finished_window;

static uint64_t total_of(uint32_t group, const struct slot *slot)
{
	uint64_t total = model_total(&slot->rate, &counted);
	return job ? total + fake_job_total(job, group, slot->countable, now_ns) : total;
}

static void clear_if_on_bus(uint32_t group, struct slot *slot)
{
	slot->cleared_at = group == VBIF ? total_of(group, slot) : 0;
}

/* The driver clears the bus counters, and their saved base, at every boot. */
static void boot(void)
{
	boots++;
	is_awake = true;
	if (CELL(forgets_in_slumber))
		counted = (struct model_time){ 0 };
	for (unsigned i = 0; i < MODEL_MAX_SLOTS; i++)
		clear_if_on_bus(VBIF, &slots[VBIF][i]);
}

/* Runs at one load until `end_ns`, or until a slumber or the end of a window comes first. */
static void run(struct model_load load, int64_t end_ns)
{
	if (load.share > 0 && !is_awake)
		boot();
	if (is_awake)
		end_ns = MIN(end_ns, now_ns + (int64_t)((1 - window.powered) * 1e9) + NS_PER_MS);
	if (load.share > 0)
		touched_ns = end_ns;
	else if (is_awake)
		end_ns = MIN(end_ns, touched_ns + IDLE_TIMER_NS);

	double seconds = is_awake ? (double)(end_ns - now_ns) / 1e9 : 0;
	now_ns = end_ns;
	model_run(&counted, load, seconds);
	busy_seconds += load.share * seconds;
	window.powered += seconds;
	window.worked += load.share * seconds;
	if (window.powered >= 1) {
		/* No two real windows are of quite the same length. */
		finished_window = window;
		CELL(window_busy_us) += (int64_t)(window.worked * 1e6);
		finished_window.powered += (double)(++CELL(windows) % 100) / 1e6;
		window = (struct window){ 0 };
	}
	if (is_awake && now_ns - touched_ns >= IDLE_TIMER_NS) {
		is_awake = false;
		CELL(slumbers)++;
	}
}

static void advance(void)
{
	job = fake_job_latest();
	int64_t end_ns = clock_now_ns();
	if (!now_ns) {
		now_ns = end_ns - 1;
		double share = model_load_at(now_ns).share; /* which it has had for a while */
		finished_window = (struct window){ share > 0, share };
	}
	while (now_ns < end_ns) {
		struct model_load load = model_load_at(now_ns);
		run(load, MIN(load.until_ns, end_ns));
	}

	if (CELL(faults) != faults_seen) {
		faults_seen = CELL(faults);
		model_scramble(&counted);
		boots++;
	}
	if (CELL(step_back)) {
		CELL(step_back) = 0;
		counted = (struct model_time){ 0 };
		for (unsigned i = 0; i < MODEL_MAX_SLOTS; i++)
			clear_if_on_bus(VBIF, &slots[VBIF][i]);
	}
}

static void wake(void)
{
	advance();
	if (!is_awake) {
		boot();
		CELL(wakes)++;
	}
	touched_ns = now_ns;
}

static struct slot *find_slot(uint32_t group, uint32_t countable)
{
	for (struct slot *slot = slots[group]; slot < slots[group] + MODEL_MAX_SLOTS; slot++) {
		if (slot->owner && slot->countable == countable)
			return slot;
	}
	return NULL;
}

static int get_property(void *argument)
{
	if (FIELD(uint32_t, argument, 0) != 1)
		return -ENODEV;
	uint32_t info[10] = { 1, (uint32_t)CELL(chip_id), 1 };
	memcpy(FIELD(void *, argument, 8), info, MIN(FIELD(size_t, argument, 16), sizeof(info)));
	return 0;
}

/* For the benchmark, whose bare loop then asks for the same. */
static void log_reservation(uint32_t group, uint32_t countable)
{
	static FILE *log;
	if (!log) {
		char path[PATH_MAX];
		format_into(path, sizeof(path), "%s/reserved.txt", getenv("FAKE_ROOT"));
		log = fopen(path, "we");
	}
	if (log) {
		fprintf(log, "%" PRIu32 " %" PRIu32 "\n", group, countable);
		fflush(log);
	}
}

static int reserve(const struct fake_file *file, uint32_t group, uint32_t countable)
{
	wake();
	if (group >= MODEL_GROUPS || (group == VBIF && countable > 0x7f))
		return -EINVAL;
	if (find_slot(group, countable))
		return 0;
	int64_t available = model_group(group)->slots;
	if (group == CELL(taken_group))
		available -= CELL(taken_slots);
	for (struct slot *slot = slots[group]; slot < slots[group] + MAX(available, 0); slot++) {
		if (!slot->owner) {
			*slot = (struct slot){ countable, model_rate(group, countable), file, 0 };
			clear_if_on_bus(group, slot);
			CELL(reserved)++;
			log_reservation(group, countable);
			return 0;
		}
	}
	return -EBUSY;
}

static int release(const struct fake_file *file, uint32_t group, uint32_t countable)
{
	struct slot *slot = group < MODEL_GROUPS ? find_slot(group, countable) : NULL;
	if (!slot || slot->owner != file)
		return -ENODEV;
	slot->owner = NULL;
	CELL(reserved)--;
	return 0;
}

static int query(void *argument)
{
	uint32_t group = FIELD(uint32_t, argument, 0);
	uint32_t *countables = FIELD(uint32_t *, argument, 8);
	if (group >= MODEL_GROUPS)
		return -EINVAL;
	uint32_t count = FIELD(uint32_t, argument, 20) = model_group(group)->slots;
	for (uint32_t i = 0; countables && i < MIN(count, FIELD(uint32_t, argument, 16)); i++)
		countables[i] = slots[group][i].owner ? slots[group][i].countable : FREE;
	return 0;
}

/* Starts a counter just short of a carry, and on request reads its high word after that. */
static uint64_t tear(uint64_t value)
{
	bool is_torn = CELL(tear);
	CELL(tear) = 0;
	return value + UINT32_MAX - 8000000 + ((uint64_t)is_torn << 32);
}

static int read_counters(char *entries, uint32_t count)
{
	if (CELL(switch_is_off))
		return -EPERM;
	if (!entries || count == 0 || count > 100)
		return -EINVAL;
	wake();
	CELL(reads)++;
	for (char *entry = entries; entry < entries + 16 * count; entry += 16) {
		uint32_t group = FIELD(uint32_t, entry, 0);
		if (group >= MODEL_GROUPS)
			return -EINVAL;
		const struct slot *slot = find_slot(group, FIELD(uint32_t, entry, 4));
		FIELD(uint64_t, entry, 8) = slot ? total_of(group, slot) - slot->cleared_at : 0;
		if (slot && CELL(torn_countable) == (group << 16 | slot->countable) + 1)
			FIELD(uint64_t, entry, 8) = tear(FIELD(uint64_t, entry, 8));
	}
	return 0;
}

static int device_ioctl(struct fake_file *file, uint32_t request, void *argument)
{
	switch (request) {
	case 0xc0180902:
		return get_property(argument);
	case 0xc0140938:
		return reserve(file, FIELD(uint32_t, argument, 0), FIELD(uint32_t, argument, 4));
	case 0x40100939:
		return release(file, FIELD(uint32_t, argument, 0), FIELD(uint32_t, argument, 4));
	case 0xc020093a:
		return query(argument);
	case 0xc018093b:
		return read_counters(FIELD(char *, argument, 0), FIELD(uint32_t, argument, 8));
	default:
		return -ENOTTY;
	}
}

/* The switch is looked at here, so that a read costs no system call. */
static int device_open(struct fake_file *file)
{
	(void)file;
	CELL(switch_is_off) = !fake_file_number(SYSFS "/perfcounter", 1);
	faults_seen = CELL(faults);
	return CELL(node_is_denied) ? -EACCES : 0;
}

static void device_close(struct fake_file *file)
{
	for (unsigned group = 0; group < MODEL_GROUPS; group++) {
		for (unsigned i = 0; i < MODEL_MAX_SLOTS; i++) {
			if (slots[group][i].owner == file) {
				slots[group][i].owner = NULL;
				CELL(reserved)--;
			}
		}
	}
}

/* A quarter of the work is done at the fastest of three levels. */
static ssize_t show_clock_stats(struct fake_file *file, void *text, size_t size)
{
	(void)file;
	advance();
	CELL(busy_reads)++;
	if (CELL(starts_with_a_job) && !CELL(reserved))
		busy_seconds += 2e-6;
	int64_t busy_us = (int64_t)(busy_seconds * 1e6);
	return snprintf(text, size, "%" PRId64 " %" PRId64 " 5000000 \n", busy_us / 4,
			busy_us - busy_us / 4);
}

/* A read during slumber gives the last window once more, and zeroes it. */
static ssize_t show_window(struct fake_file *file, void *text, size_t size)
{
	CELL(window_reads)++;
	ssize_t length = pread(file->fd, text, size, 0);
	if (length > 1)
		return length; /* what the test wrote there */
	advance();
	length = snprintf(text, size, "%7.0f %7.0f\n", finished_window.worked * 1e6,
			  finished_window.powered * 1e6);
	if (!is_awake)
		finished_window = (struct window){ 0 };
	return length;
}

static ssize_t show_reset_count(struct fake_file *file, void *text, size_t size)
{
	(void)file;
	return snprintf(text, size, "%" PRId64 "\n", boots);
}

static ssize_t show_fault_count(struct fake_file *file, void *text, size_t size)
{
	(void)file;
	return snprintf(text, size, "%" PRId64 "\n", faults_seen);
}

static int open_process_list(struct fake_file *file)
{
	(void)file;
	return CELL(listing_is_denied) ? -EACCES : 0;
}

static const struct fake_node nodes[] = {
	{ "/dev/kgsl-3d0", device_open, device_ioctl, .close = device_close },
	{ SYSFS "/gpu_clock_stats", .read = show_clock_stats },
	{ SYSFS "/gpubusy", .read = show_window },
	{ SYSFS "/reset_count", .read = show_reset_count },
	{ SYSFS "/snapshot/faultcount", .read = show_fault_count },
	{ "/sys/class/kgsl/kgsl/proc", .open = open_process_list },
};

FAKE_NODES(nodes);
