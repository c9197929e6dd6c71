/* A lock-free queue of records of any size, for one writing and one reading thread. */
#ifndef BASE_RING_H
#define BASE_RING_H

#include <stdatomic.h>
#include <stddef.h>

struct ring {
	unsigned char *data;
	size_t capacity;
	atomic_size_t written; /* these two only grow */
	atomic_size_t released;
	size_t reserved_end; /* the writer's alone */
	size_t peeked_end;   /* the reader's alone */
};

/* The capacity is rounded up to a power of two. A record takes 8 bytes more than its size. */
void ring_init(struct ring *ring, size_t capacity);
void ring_finish(struct ring *ring);

/* Returns room for a record, aligned to 8 bytes, or NULL if the ring is full. */
void *ring_reserve(struct ring *ring, size_t size);
void ring_commit(struct ring *ring);

/* Returns the oldest record, valid until it is released, or NULL if there is none. */
const void *ring_peek(struct ring *ring);
void ring_release(struct ring *ring);

#endif
