/* The counter interface of Arm's driver up to r44: flat dumps of 32-bit values. */
#include <errno.h>
#include <poll.h>

#include "base/util.h"
#include "probes/mali/kbase_reader.h"

struct setup {
	uint32_t buffer_count;
	uint32_t frontend_mask;
	uint32_t shader_mask;
	uint32_t tiler_mask;
	uint32_t memory_mask;
};

struct buffer {
	uint64_t end_ns;
	uint32_t event;
	uint32_t index;
};

struct buffer_with_cycles {
	struct buffer buffer;
	uint64_t top_cycles;
	uint64_t shader_cycles;
};

struct api_version {
	uint32_t version;
	uint32_t features;
};

#define READER_IOCTL_TYPE 0xbe
#define READER_SETUP _IOW(KBASE_IOCTL_TYPE, 8, struct setup)
#define GET_BUFFER_SIZE _IOR(READER_IOCTL_TYPE, 0x01, uint32_t)
#define DUMP _IOW(READER_IOCTL_TYPE, 0x10, uint32_t)
#define GET_BUFFER _IOR(READER_IOCTL_TYPE, 0x20, struct buffer)
#define GET_BUFFER_WITH_CYCLES _IOR(READER_IOCTL_TYPE, 0x20, struct buffer_with_cycles)
#define PUT_BUFFER _IOW(READER_IOCTL_TYPE, 0x21, struct buffer)
#define SET_INTERVAL _IOW(READER_IOCTL_TYPE, 0x30, uint32_t) /* takes the value itself */
#define GET_API_VERSION _IOW(READER_IOCTL_TYPE, 0xff, struct api_version)

#define FEATURE_TOP_CYCLES 1
#define EVERY_COUNTER 0xffff /* a bit for each four */
#define MAX_BUFFER_COUNT 32

static int get_block_sizes(const struct kbase_device *device, struct mali_hardware *hardware)
{
	(void)device;
	mali_set_flat_block_sizes(hardware);
	return 0;
}

static int start(struct kbase_reader *reader, const struct kbase_device *device)
{
	/* Buffers are contiguous kernel memory, which a phone runs short of. */
	struct setup setup = { reader->timer_ns ? MAX_BUFFER_COUNT : 1, EVERY_COUNTER,
			       EVERY_COUNTER, EVERY_COUNTER, EVERY_COUNTER };
	kbase_device_create_context(device);
	while ((reader->fd = kbase_ioctl(device->fd, READER_SETUP, &setup)) == -ENOMEM &&
	       setup.buffer_count > 1)
		setup.buffer_count /= 2;
	if (reader->fd < 0)
		return reader->fd;

	/* Drivers that count no cycles may not know this call. */
	struct api_version api = { 0 };
	kbase_ioctl(reader->fd, GET_API_VERSION, &api);
	reader->has_cycles = api.features & FEATURE_TOP_CYCLES;

	uint32_t size = 0;
	int error = kbase_ioctl(reader->fd, GET_BUFFER_SIZE, &size);
	if (error < 0)
		return error;
	/* Blocks have no labels, so in a buffer of another size they could be anywhere. */
	if (size != mali_flat_dump_size(&reader->hardware))
		return -EMSGSIZE;
	reader->mapping_size = (size_t)setup.buffer_count * size;
	return kbase_ioctl(reader->fd, SET_INTERVAL, (void *)(uintptr_t)reader->timer_ns);
}

/* Asking for a buffer that has never held a dump makes the kernel log a warning, so poll first. */
static int take_buffer(const struct kbase_reader *reader, struct buffer_with_cycles *taken)
{
	struct pollfd queue = { reader->fd, POLLIN, 0 };
	bool is_queued = reader->timer_ns && poll(&queue, 1, 0) > 0;
	if (!is_queued && reader->is_in_batch)
		return -EAGAIN;
	/* The timer's dumps fail in silence, so a batch without any asks for one too. */
	int error = is_queued ? 0 : kbase_ioctl(reader->fd, DUMP, NULL);
	if (error < 0 && error != -EBUSY)
		return error;
	return kbase_ioctl(reader->fd, reader->has_cycles ? GET_BUFFER_WITH_CYCLES : GET_BUFFER,
			   taken);
}

static int read_sample(struct kbase_reader *reader, const struct source_request *request,
		       struct sample *sample)
{
	struct buffer_with_cycles taken = { .top_cycles = READING_MISSING };
	int error = take_buffer(reader, &taken);
	if (error < 0)
		return error == -EAGAIN ? SOURCE_NO_SAMPLE : error;
	size_t size = mali_flat_dump_size(&reader->hardware);
	if (taken.buffer.index >= reader->mapping_size / size)
		return -EPROTO;

	struct mali_dump dump;
	mali_dump_from_flat(&dump, &reader->hardware, reader->mapping + taken.buffer.index * size);
	dump.end_ns = taken.buffer.end_ns;
	dump.powered_cycles = taken.top_cycles;
	mali_dump_to_sample(&dump, request, &reader->totals, sample);
	return kbase_ioctl(reader->fd, PUT_BUFFER, &taken.buffer);
}

const struct kbase_interface kbase_vinstr = { get_block_sizes, start, read_sample };
