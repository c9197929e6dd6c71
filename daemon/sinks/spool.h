/*
 * A queue of bytes, any stretch of which can be lent out instead of copied. It is kept in blocks of
 * one size, since buffers of many sizes and ages leave ever more holes in the heap. Any thread may
 * read a loan; all else is for one thread. All zeros is an empty spool, or an empty loan.
 */
#ifndef DAEMON_SINKS_SPOOL_H
#define DAEMON_SINKS_SPOOL_H

#include <stdint.h>

#include "base/array.h"

/* A position counts the bytes that were ever appended. */
struct spool {
	struct array blocks; /* struct block * */
	uint64_t start;      /* the position of the first block */
	uint64_t end;
};

/* Stays valid whatever becomes of the spools that it came from. */
struct loan {
	struct array pieces; /* struct iovec */
	struct array blocks; /* struct block * */
	size_t bytes;
};

void spool_append(struct spool *spool, const void *data, size_t size);
void spool_forget_before(struct spool *spool, uint64_t position);
void spool_finish(struct spool *spool);

/* Adds the bytes between two positions to the loan. */
void spool_lend(const struct spool *spool, uint64_t from, uint64_t to, struct loan *loan);

/* Leaves it empty. */
void loan_return(struct loan *loan);

#endif
