/* kinstr_prfcnt, the counter interface of Arm's driver from r36: lists of 64-bit blocks. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "probes/mali/kbase_reader.h"

/* Every list is of such items. Block types are numbered as enum mali_block, and more follow. */
enum item_type {
	ITEM_END = 0,
	ITEM_BLOCK_INFO = 0, /* so that list goes by its count */
	ITEM_MODE = 0x1000,
	ITEM_ENABLE = 0x1001,
	ITEM_SAMPLE = 0x2000,
	ITEM_CLOCKS = 0x2001,
	ITEM_BLOCK = 0x2002,
};

struct item_header {
	uint16_t type;
	uint16_t version;
	uint32_t padding;
};

struct info_item {
	struct item_header header;
	uint8_t block;
	uint8_t set;
	uint16_t padding;
	uint16_t instances;
	uint16_t size;
};

struct request_item {
	struct item_header header;
	union {
		struct {
			uint8_t is_periodic;
			uint8_t padding[7];
			uint64_t period_ns;
		} mode;
		struct {
			uint8_t block;
			uint8_t set;
			uint8_t padding[6];
			uint64_t mask[2];
		} enable;
	};
};

struct sample_item {
	struct item_header header;
	union {
		struct {
			uint64_t start_ns;
			uint64_t end_ns;
			uint64_t sequence;
			uint64_t user_data;
			uint32_t flags;
		} sample;
		struct {
			uint32_t count;
			uint32_t padding;
			uint64_t top_cycles;
		} clocks;
		struct {
			uint8_t type;
			uint8_t index;
			uint8_t set;
			uint8_t padding;
			uint32_t state;
			uint32_t offset; /* of its values, in the mapping */
		} block;
	};
};

struct enum_info {
	uint32_t item_size;
	uint32_t count;
	uint64_t list;
};

union setup {
	struct {
		uint32_t count;
		uint32_t item_size;
		uint64_t list;
	} in;
	struct {
		uint32_t item_size;
		uint32_t mapping_size;
	} out;
};

struct reader_command {
	uint16_t number;
	uint16_t padding[3];
	uint64_t user_data;
};

struct sample_access {
	uint64_t sequence;
	uint64_t offset;
};

#define READER_IOCTL_TYPE 0xbf
#define ENUM_INFO _IOWR(KBASE_IOCTL_TYPE, 56, struct enum_info)
#define SETUP _IOWR(KBASE_IOCTL_TYPE, 57, union setup)
#define COMMAND _IOW(READER_IOCTL_TYPE, 0x00, struct reader_command)
#define GET_SAMPLE _IOR(READER_IOCTL_TYPE, 0x01, struct sample_access)
#define PUT_SAMPLE _IOW(READER_IOCTL_TYPE, 0x10, struct sample_access)

#define COMMAND_START 1
#define COMMAND_SAMPLE_NOW 3
#define PRIMARY_SET 0
#define SAMPLE_ERROR (1U << 30)
#define BLOCK_UNAVAILABLE (1U << 3)
#define BLOCK_PROTECTED (1U << 5)

static int get_block_sizes(const struct kbase_device *device, struct mali_hardware *hardware)
{
	struct enum_info info = { 0 };
	int error = kbase_ioctl(device->fd, ENUM_INFO, &info);
	if (error < 0)
		return error;
	if (info.item_size < sizeof(struct info_item) || info.count == 0)
		return -EPROTO;

	unsigned char *list = xcalloc(info.count, info.item_size);
	info.list = (uintptr_t)list;
	error = kbase_ioctl(device->fd, ENUM_INFO, &info);
	for (size_t i = 0; i < info.count; i++) {
		struct info_item item;
		memcpy(&item, list + i * info.item_size, sizeof(item));
		if (item.header.type == ITEM_BLOCK_INFO && item.block < MALI_BLOCK_COUNT &&
		    item.set == PRIMARY_SET && item.instances > 0)
			hardware->block_sizes[item.block] = MIN(item.size, MALI_MAX_BLOCK_SIZE);
	}
	free(list);
	return error;
}

static int command(const struct kbase_reader *reader, uint16_t number)
{
	return kbase_ioctl(reader->fd, COMMAND, &(struct reader_command){ .number = number });
}

static int start(struct kbase_reader *reader, const struct kbase_device *device)
{
	struct request_item items[MALI_BLOCK_COUNT + 2] = { { .header.type = ITEM_MODE } };
	items[0].mode.is_periodic = reader->timer_ns != 0;
	items[0].mode.period_ns = (uint64_t)reader->timer_ns;
	uint32_t count = 1;
	for (unsigned block = 0; block < MALI_BLOCK_COUNT; block++) {
		uint32_t size = reader->hardware.block_sizes[block];
		if (size > 0)
			items[count++] = (struct request_item){
				.header.type = ITEM_ENABLE,
				.enable.block = (uint8_t)block,
				.enable.set = PRIMARY_SET,
				.enable.mask = { UINT64_MAX, size > 64 ? UINT64_MAX : 0 },
			};
	}
	items[count++].header.type = ITEM_END;

	union setup setup = { .in = { count, sizeof(items[0]), (uintptr_t)items } };
	reader->fd = kbase_ioctl(device->fd, SETUP, &setup);
	if (reader->fd < 0)
		return reader->fd;
	reader->item_size = setup.out.item_size;
	reader->mapping_size = setup.out.mapping_size;
	return command(reader, COMMAND_START);
}

static bool is_mapped(const struct kbase_reader *reader, uint64_t offset, size_t size)
{
	return offset <= reader->mapping_size && size <= reader->mapping_size - offset;
}

static bool add_block(struct mali_dump *dump, const struct kbase_reader *reader,
		      const struct sample_item *item)
{
	unsigned block = item->block.type;
	if (block >= MALI_BLOCK_COUNT)
		return true;
	size_t size = reader->hardware.block_sizes[block] * sizeof(uint64_t);
	if (!is_mapped(reader, item->block.offset, size) ||
	    dump->instance_counts[block] == MALI_MAX_INSTANCES)
		return false;

	/* Some drivers leave holes in the indices, and a sum has no use for them. */
	dump->instances[block][dump->instance_counts[block]++] =
		reader->mapping + item->block.offset;

	/* A block that is merely off counts true zeros, as does a core that the mask leaves out. */
	if (item->block.state & BLOCK_PROTECTED)
		dump->fault = "the GPU does not count while it handles protected content";
	else if (item->block.state & BLOCK_UNAVAILABLE && block == MALI_FRONTEND)
		dump->fault = "the GPU was lent to another virtual machine";
	return true;
}

bool kinstr_parse_sample(struct mali_dump *dump, const struct kbase_reader *reader, uint64_t offset)
{
	memset(dump->instance_counts, 0, sizeof(dump->instance_counts));
	dump->value_bytes = sizeof(uint64_t);
	dump->end_ns = 0;
	dump->powered_cycles = READING_MISSING;
	dump->fault = NULL;

	struct sample_item item;
	if (reader->item_size < sizeof(item))
		return false;
	for (; is_mapped(reader, offset, sizeof(item)); offset += reader->item_size) {
		memcpy(&item, reader->mapping + offset, sizeof(item));
		if (item.header.type == ITEM_END)
			return true;
		if (item.header.type == ITEM_BLOCK && !add_block(dump, reader, &item))
			return false;
		if (item.header.type == ITEM_CLOCKS && item.clocks.count > 0)
			dump->powered_cycles = item.clocks.top_cycles;
		if (item.header.type == ITEM_SAMPLE && item.sample.flags & SAMPLE_ERROR)
			dump->fault = "the driver could not dump its counters, as in a GPU reset";
		else if (item.header.type == ITEM_SAMPLE)
			dump->end_ns = item.sample.end_ns;
	}
	return false;
}

static int read_sample(struct kbase_reader *reader, const struct source_request *request,
		       struct sample *sample)
{
	struct sample_access access = { 0 };
	int error = reader->timer_ns ? 0 : command(reader, COMMAND_SAMPLE_NOW);
	if (error >= 0)
		error = kbase_ioctl(reader->fd, GET_SAMPLE, &access);
	if (error < 0)
		return error == -EINVAL && reader->timer_ns ? SOURCE_NO_SAMPLE : error;

	struct mali_dump dump;
	if (!kinstr_parse_sample(&dump, reader, access.offset))
		return -EPROTO;
	mali_dump_to_sample(&dump, request, &reader->totals, sample);
	return kbase_ioctl(reader->fd, PUT_SAMPLE, &access);
}

const struct kbase_interface kbase_kinstr_prfcnt = { get_block_sizes, start, read_sample };
