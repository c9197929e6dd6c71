/* In a trace each packet follows a head: the tag of Trace.packet, then its length as a varint. */
#ifndef PROTOS_FRAMING_H
#define PROTOS_FRAMING_H

#include "base/varint.h"

#define PACKET_TAG 0x0a
#define PACKET_HEAD_MAX (1 + VARINT_MAX)

/* Returns the size of the head. */
static inline size_t packet_head_write(uint8_t head[PACKET_HEAD_MAX], size_t body_size)
{
	head[0] = PACKET_TAG;
	return 1 + put_varint(head + 1, body_size);
}

/*
 * Returns the size of the head, or 0 if the `size` bytes at `data` do not start with a whole one.
 */
static inline size_t packet_head_read(const uint8_t *data, size_t size, uint64_t *body_size)
{
	*body_size = 0;
	if (size == 0 || data[0] != PACKET_TAG)
		return 0;
	for (size_t i = 1; i < size && i < PACKET_HEAD_MAX; i++) {
		*body_size |= (uint64_t)(data[i] & 0x7f) << 7 * (i - 1);
		if (data[i] < 0x80)
			return i + 1;
	}
	return 0;
}

#endif
