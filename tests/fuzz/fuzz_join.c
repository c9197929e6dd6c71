/* Any bytes as Android's half of a trace. What is joined to ours must be whole packets. */
#include <stdlib.h>

#include "base/util.h"
#include "cli/adb/join.h"
#include "metrics/reader/wire.h"
#include "protos/framing.h"

/* It stands in for the command's. */
bool destination_write(struct destination *destination, const void *data, size_t size,
		       struct problem *problem)
{
	(void)destination, (void)problem;
	for (size_t at = 0; at < size;) {
		uint64_t body_size;
		size_t head_size =
			packet_head_read((const uint8_t *)data + at, size - at, &body_size);
		if (!head_size || body_size > size - at - head_size)
			abort();
		at += head_size + (size_t)body_size;
	}
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t *padded = memcpy(xcalloc(size + WIRE_PADDING, 1), data, size);
	struct join join = { .frequency_until_ns = size & 1 ? INT64_MAX : 0,
			     .total_memory_until_ns = size & 2 ? INT64_MAX : 0 };
	join_append(&join, padded, size, NULL, &(struct problem){ 0 });
	free(padded);
	return 0;
}
