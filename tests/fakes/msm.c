/*
 * The upstream msm driver's counter stream. Calls are decoded by byte offset, so that they check
 * gputap's structs. fake_adreno.py says what each cell means.
 */
#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "tests/support/adreno_model.h"
#include "tests/support/fake_device.h"

#define STREAM 1
#define UPDATE 2
#define MAX_TOTALS 256
/* Far smaller than asked for, so that the reader soon meets records that wrap. */
#define RING_SIZE 32768

#define FIELD(type, argument, offset) (*(type *)((char *)(argument) + (offset)))
#define CELL(name) (*fake_cell(#name))

static struct {
	bool is_open;
	struct model_rate rates[MAX_TOTALS];
	size_t count;
	int64_t period_ns, next_ns;
	uint32_t sequence;
	unsigned char ring[RING_SIZE];
	size_t written, taken;
} stream;

static struct model_time counted;
static int64_t counted_ns, powered_at_ns, faults_seen;

/* The timer starts from a new value whenever the GPU is powered. */
static uint64_t ticks_at(int64_t time_ns)
{
	return (uint64_t)(time_ns - powered_at_ns + NS_PER_S) * 12 / 625;
}

static void put(uint64_t word)
{
	memcpy(stream.ring + stream.written % RING_SIZE, &word, sizeof(word));
	stream.written += sizeof(word);
}

static void power_cycle(int64_t time_ns)
{
	powered_at_ns = time_ns;
	stream.sequence = 0;
	model_scramble(&counted);
}

/* Counts up to that moment. False if the GPU was suspended on the way, which stops the timer. */
static bool count_until(int64_t end_ns)
{
	while (counted_ns < end_ns) {
		struct model_load load = model_load_at(counted_ns);
		int64_t start_ns = counted_ns;
		counted_ns = MIN(load.until_ns, end_ns);
		if (load.is_suspended) {
			power_cycle(counted_ns);
			stream.next_ns = counted_ns;
			return false;
		}
		model_run(&counted, load, (double)(counted_ns - start_ns) / 1e9);
	}
	return true;
}

static void run_timer(void)
{
	for (int64_t now_ns = clock_now_ns(); stream.next_ns <= now_ns;
	     stream.next_ns += stream.period_ns) {
		bool has_faulted = CELL(faults) != faults_seen;
		if (has_faulted) {
			faults_seen = CELL(faults);
			power_cycle(stream.next_ns);
		}
		if (!count_until(stream.next_ns) || has_faulted) {
			CELL(skipped)++;
			continue;
		}
		if (stream.written - stream.taken + 16 + 8 * stream.count >= RING_SIZE) {
			stream.sequence = 0;
			continue;
		}
		put(ticks_at(stream.next_ns));
		put(stream.sequence++);
		for (size_t i = 0; i < stream.count; i++)
			put(model_total(&stream.rates[i], &counted));
		CELL(records)++;
	}
}

static ssize_t stream_read(struct fake_file *file, void *buffer, size_t size)
{
	if (!(fcntl(file->fd, F_GETFL) & O_NONBLOCK))
		return -EDEADLK;
	run_timer();
	size_t start = stream.taken % RING_SIZE;
	size = MIN(size, MIN(stream.written - stream.taken, RING_SIZE - start));
	memcpy(buffer, stream.ring + start, size);
	stream.taken += size;
	return size ? (ssize_t)size : -EAGAIN;
}

static void stream_close(struct fake_file *file)
{
	(void)file;
	stream.is_open = false;
}

static const struct fake_node stream_node = { .read = stream_read, .close = stream_close };

static int add_group(char *group, uint32_t flags, bool seen[MODEL_GROUPS])
{
	unsigned id = 0;
	while (id < MODEL_GROUPS && strncmp(model_group(id)->name, group, 16) != 0)
		id++;
	uint32_t *count = &FIELD(uint32_t, group, 16);
	const uint32_t *countables = FIELD(uint32_t *, group, 24);
	if (id == MODEL_GROUPS || seen[id] || FIELD(uint32_t, group, 20) ||
	    *count > model_group(id)->slots || (countables && !(flags & STREAM)))
		return -EINVAL;
	seen[id] = true;

	int64_t available =
		model_group(id)->slots - (id == CELL(taken_group) ? CELL(taken_slots) : 0);
	if (*count > available) {
		if (flags & UPDATE)
			*count = (uint32_t)available;
		return -E2BIG;
	}
	for (uint32_t i = 0; (flags & STREAM) && i < *count; i++)
		stream.rates[stream.count++] = model_rate(id, countables[i]);
	return 0;
}

static int check_stream(const void *config)
{
	if (CELL(lacks_perfmon))
		return -EPERM;
	if (!FIELD(uint32_t, config, 4) || !FIELD(uint64_t, config, 16) ||
	    FIELD(uint32_t, config, 24) > 27)
		return -EINVAL;
	if (stream.is_open || CELL(stream_is_taken)) {
		CELL(refusals)++;
		return -EBUSY;
	}
	stream.count = 0;
	return 0;
}

static int configure(const void *config)
{
	uint32_t flags = FIELD(uint32_t, config, 0);
	if (CELL(kernel_is_old) || flags > (STREAM | UPDATE))
		return -EINVAL;
	int error = flags & STREAM ? check_stream(config)
		    : FIELD(uint64_t, config, 16) || FIELD(uint32_t, config, 24) ? -EINVAL
										 : 0;
	bool seen[MODEL_GROUPS] = { false };
	for (uint32_t i = 0; i < FIELD(uint32_t, config, 4) && (!error || error == -E2BIG); i++) {
		int result = add_group(FIELD(char *, config, 8) + i * FIELD(uint32_t, config, 28),
				       flags, seen);
		error = result ? result : error;
	}
	if (error || !(flags & STREAM))
		return error;

	stream.is_open = true;
	stream.period_ns = FIELD(int64_t, config, 16);
	stream.next_ns = clock_now_ns() + stream.period_ns;
	stream.written = stream.taken = 0;
	faults_seen = CELL(faults);
	counted_ns = clock_now_ns();
	power_cycle(counted_ns);
	return fake_adopt(eventfd(0, EFD_CLOEXEC), &stream_node)->fd;
}

static int get_param(uint32_t pipe, uint32_t param, uint64_t *value)
{
	if (pipe != 0x10)
		return -EINVAL;
	switch (param) {
	case 3:
		*value = (uint64_t)CELL(chip_id) | UINT64_C(0xbe) << 32;
		return 0;
	case 4:
		*value = (uint64_t)CELL(max_hz);
		return 0;
	case 5:
		CELL(wakes) += CELL(is_suspended);
		CELL(time_queries)++;
		*value = ticks_at(clock_now_ns());
		return 0;
	case 9:
		*value = (uint64_t)CELL(faults);
		return 0;
	default:
		return -EINVAL;
	}
}

static int device_ioctl(struct fake_file *file, uint32_t request, void *argument)
{
	(void)file;
	if (request == 0xc0186440)
		return get_param(FIELD(uint32_t, argument, 0), FIELD(uint32_t, argument, 4),
				 &FIELD(uint64_t, argument, 8));
	return request == 0x4020644e ? configure(argument) : -EINVAL;
}

static const struct fake_node nodes[] = { { "/dev/dri/renderD128", .ioctl = device_ioctl } };

FAKE_NODES(nodes);
