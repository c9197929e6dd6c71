#include "base/ring.h"

#include <stdint.h>
#include <stdlib.h>

#include "base/util.h"

/* Each record follows a word that holds the bytes they take together, or SKIP_TO_START. */
#define SKIP_TO_START 0

static uint64_t *word_at(const struct ring *ring, size_t position)
{
	return (uint64_t *)(ring->data + (position & (ring->capacity - 1)));
}

static size_t bytes_to_end(const struct ring *ring, size_t position)
{
	return ring->capacity - (position & (ring->capacity - 1));
}

void ring_init(struct ring *ring, size_t capacity)
{
	*ring = (struct ring){ .capacity = 64 };
	while (ring->capacity < capacity)
		ring->capacity *= 2;
	ring->data = xcalloc(ring->capacity, 1);
}

void ring_finish(struct ring *ring)
{
	free(ring->data);
}

/*
 * An empty ring starts over, so that only as much of its memory is ever touched as there was a need
 * for. The reader has nothing to release then, which makes this safe.
 */
static size_t start_over(struct ring *ring, size_t position)
{
	position += bytes_to_end(ring, position);
	atomic_store_explicit(&ring->released, position, memory_order_relaxed);
	atomic_store_explicit(&ring->written, position, memory_order_release);
	return position;
}

void *ring_reserve(struct ring *ring, size_t size)
{
	size_t start = atomic_load_explicit(&ring->written, memory_order_relaxed);
	size_t used = start - atomic_load_explicit(&ring->released, memory_order_acquire);
	if (used == 0)
		start = start_over(ring, start);
	size_t needed = sizeof(uint64_t) + (size + 7) / 8 * 8;
	size_t skipped = needed > bytes_to_end(ring, start) ? bytes_to_end(ring, start) : 0;
	if (used + skipped + needed > ring->capacity)
		return NULL;

	*word_at(ring, start) = SKIP_TO_START;
	uint64_t *header = word_at(ring, start + skipped);
	*header = needed;
	ring->reserved_end = start + skipped + needed;
	return header + 1;
}

void ring_commit(struct ring *ring)
{
	atomic_store_explicit(&ring->written, ring->reserved_end, memory_order_release);
}

const void *ring_peek(struct ring *ring)
{
	size_t end = atomic_load_explicit(&ring->written, memory_order_acquire);
	size_t start = atomic_load_explicit(&ring->released, memory_order_relaxed);
	if ((ptrdiff_t)(end - start) <= 0) /* below 0 while it starts over */
		return NULL;

	if (*word_at(ring, start) == SKIP_TO_START)
		start += bytes_to_end(ring, start);
	const uint64_t *header = word_at(ring, start);
	ring->peeked_end = start + (size_t)*header;
	return header + 1;
}

void ring_release(struct ring *ring)
{
	atomic_store_explicit(&ring->released, ring->peeked_end, memory_order_release);
}
