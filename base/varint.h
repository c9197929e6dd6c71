/* Protobuf's numbers: seven bits to a byte, the lowest first. */
#ifndef BASE_VARINT_H
#define BASE_VARINT_H

#include <stddef.h>
#include <stdint.h>

#define VARINT_MAX 10

/* Returns how many bytes it wrote. */
static inline size_t put_varint(uint8_t *out, uint64_t value)
{
	size_t length = 0;
	for (; value >= 0x80; value >>= 7)
		out[length++] = (uint8_t)(value | 0x80);
	out[length++] = (uint8_t)value;
	return length;
}

#endif
