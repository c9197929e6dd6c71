/* Walks protobuf's wire format in place. protobuf-c is several times too slow for bulk data. */
#ifndef METRICS_READER_WIRE_H
#define METRICS_READER_WIRE_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "metrics/bits.h"

/* A field's number and type together, for use as a case label. */
#define VARINT(number) ((number) << 3)
#define FIXED64(number) ((number) << 3 | 1)
#define BYTES(number) ((number) << 3 | 2)
#define FIXED32(number) ((number) << 3 | 5)

/* Words are loaded whole, so this many bytes after any message must be there to be read. */
#define WIRE_PADDING 16

/* Bytes that are yet to be read. An absent field is all zeros. */
struct bytes {
	const uint8_t *next, *end;
};

struct wire_field {
	uint64_t tag;
	uint64_t number; /* the value, or the length of `bytes` */
	struct bytes bytes;
};

ALWAYS_INLINE size_t bytes_left(struct bytes bytes)
{
	return bytes.next ? (size_t)(bytes.end - bytes.next) : 0;
}

ALWAYS_INLINE bool bytes_equal(struct bytes bytes, const char *text)
{
	return bytes_left(bytes) == strlen(text) && memcmp(bytes.next, text, strlen(text)) == 0;
}

ALWAYS_INLINE uint64_t wire_load64(const uint8_t *data)
{
	uint64_t word;
	memcpy(&word, data, sizeof(word));
	return le64toh(word);
}

#define WIRE_MORE_BITS UINT64_C(0x8080808080808080)

/* The number that is made of a word's bytes, each below 128. */
ALWAYS_INLINE uint64_t wire_join_septets(uint64_t word)
{
	word -= (word & 0x7f007f007f007f00) >> 1;
	word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
	return (uint32_t)word | word >> 32 << 28;
}

ALWAYS_INLINE bool wire_varint(struct bytes *in, uint64_t *value)
{
	if (unlikely(in->next == in->end))
		return false;
	if (likely(*in->next < 0x80)) {
		*value = *in->next++;
		return true;
	}
	/* Lengths come at random, so a number of up to eight bytes takes no branch. */
	uint64_t word = wire_load64(in->next), stops = ~word & WIRE_MORE_BITS;
	*value = wire_join_septets(word & (stops ^ (stops - 1)) & ~WIRE_MORE_BITS);
	size_t size;
	if (likely(stops != 0)) {
		size = (unsigned)__builtin_ctzll(stops) / 8 + 1;
	} else {
		uint64_t ninth = in->next[8], tenth = ninth < 0x80 ? 0 : in->next[9];
		*value |= (ninth & 0x7f) << 56 | tenth << 63;
		size = ninth < 0x80 ? 9 : tenth < 0x80 ? 10 : SIZE_MAX;
	}
	if (unlikely(size > (size_t)(in->end - in->next)))
		return false;
	in->next += size;
	return true;
}

/* For tags and lengths, which are nearly always one or two bytes, and the same as last time. */
ALWAYS_INLINE bool wire_short_varint(struct bytes *in, uint64_t *value)
{
	const uint8_t *at = in->next;
	if (at != in->end && at[0] >= 0x80 && at + 1 != in->end && at[1] < 0x80) {
		*value = (at[0] & 0x7fU) | (uint64_t)at[1] << 7;
		in->next += 2;
		return true;
	}
	return wire_varint(in, value);
}

ALWAYS_INLINE bool wire_field_value(struct bytes *in, struct wire_field *field)
{
	size_t size;
	switch (field->tag & 7) {
	case VARINT(0):
		return wire_varint(in, &field->number);
	case BYTES(0):
		if (!wire_short_varint(in, &field->number) ||
		    field->number > (size_t)(in->end - in->next))
			return false;
		field->bytes = (struct bytes){ in->next, in->next + field->number };
		size = (size_t)field->number;
		break;
	case FIXED64(0):
		if (in->end - in->next < 8)
			return false;
		field->number = wire_load64(in->next);
		size = 8;
		break;
	case FIXED32(0):
		if (in->end - in->next < 4)
			return false;
		size = 4;
		break;
	default:
		return false;
	}
	in->next += size;
	return true;
}

/* Takes the next field if it is that varint, whose tag is one byte. Cheaper than wire_next. */
ALWAYS_INLINE bool wire_expect(struct bytes *in, uint8_t tag, uint64_t *number)
{
	if (in->next == in->end || *in->next != tag)
		return false;
	struct bytes rest = { in->next + 1, in->end };
	if (!wire_varint(&rest, number))
		return false;
	*in = rest;
	return true;
}

/* Returns false at the end, and at a malformed field, which it leaves unread. */
ALWAYS_INLINE bool wire_next(struct bytes *in, struct wire_field *field)
{
	struct bytes rest = *in;
	*field = (struct wire_field){ 0 };
	if (!wire_short_varint(&rest, &field->tag) || field->tag < VARINT(1) ||
	    !wire_field_value(&rest, field))
		return false;
	*in = rest;
	return true;
}

#endif
