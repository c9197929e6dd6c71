/* What a Mali driver hands over: the property stream, flat dumps and kinstr_prfcnt's lists. */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "probes/mali/kbase_reader.h"
#include "probes/mali/layout.h"

#define PROPERTY_BYTES 48

/* Asks for the first and last counter of each block, which bound what a real request can reach. */
static void add_up(const struct mali_dump *dump, struct kbase_reader *reader)
{
	unsigned inputs[2 * MALI_BLOCK_COUNT];
	uint32_t tags[ARRAY_LEN(inputs)];
	for (unsigned i = 0; i < ARRAY_LEN(inputs); i++) {
		inputs[i] = i;
		tags[i] = MALI_TAG(i / 2, i % 2 ? reader->hardware.block_sizes[i / 2] - 1
						: MALI_HEADER_SIZE);
	}
	union reading values[ARRAY_LEN(inputs)];
	struct source_request request = { inputs, tags, .count = ARRAY_LEN(inputs) };
	mali_dump_to_sample(dump, &request, &reader->totals, &(struct sample){ .values = values });
}

/* The input is some properties, a byte each for the list's item size and start, and the mapping. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct kbase_reader reader = { 0 };
	struct mali_hardware *hardware = &reader.hardware;
	kbase_parse_properties(hardware, data, MIN(size, PROPERTY_BYTES));
	if (size < PROPERTY_BYTES + 2 || !mali_can_be_decoded(hardware))
		return 0;
	mali_find_product(hardware->product_id);
	mali_bus_bytes(hardware);
	mali_set_flat_block_sizes(hardware);

	reader.item_size = data[PROPERTY_BYTES];
	reader.mapping = data + PROPERTY_BYTES + 2;
	reader.mapping_size = size - PROPERTY_BYTES - 2;
	struct mali_dump dump;
	if (kinstr_parse_sample(&dump, &reader, (uint64_t)(int8_t)data[PROPERTY_BYTES + 1]))
		add_up(&dump, &reader);

	unsigned char *flat = xcalloc(1, mali_flat_dump_size(hardware));
	memcpy(flat, reader.mapping, MIN(reader.mapping_size, mali_flat_dump_size(hardware)));
	mali_dump_from_flat(&dump, hardware, flat);
	add_up(&dump, &reader);
	free(flat);
	return 0;
}
