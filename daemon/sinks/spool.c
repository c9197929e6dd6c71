#include "daemon/sinks/spool.h"

#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "base/util.h"

/* With the count, a block is a size that allocators have a class for. */
#define BLOCK_BYTES (16384 - sizeof(size_t))

struct block {
	size_t users;
	unsigned char bytes[BLOCK_BYTES];
};

static void release_first(struct array *blocks, size_t count)
{
	struct block **first = blocks->data;
	for (size_t i = 0; i < count; i++) {
		if (--first[i]->users == 0)
			free(first[i]);
	}
	array_remove(blocks, first, count * sizeof(struct block *));
}

static void release_all(struct array *blocks)
{
	release_first(blocks, array_count(blocks, struct block *));
	array_finish(blocks);
}

static struct block *block_at(const struct spool *spool, uint64_t position)
{
	return ((struct block **)spool->blocks.data)[(position - spool->start) / BLOCK_BYTES];
}

/* As much of the stretch as lies in one block. */
static struct iovec piece_at(const struct spool *spool, uint64_t from, uint64_t to)
{
	size_t offset = (size_t)(from % BLOCK_BYTES);
	return (struct iovec){ block_at(spool, from)->bytes + offset,
			       (size_t)MIN(to - from, BLOCK_BYTES - offset) };
}

void spool_append(struct spool *spool, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		if (spool->end % BLOCK_BYTES == 0) {
			struct block *block = xreallocarray(NULL, 1, sizeof(*block));
			block->users = 1;
			array_add_pointer(&spool->blocks, block);
		}
		struct iovec piece = piece_at(spool, spool->end, spool->end + size - done);
		memcpy(piece.iov_base, (const char *)data + done, piece.iov_len);
		done += piece.iov_len;
		spool->end += piece.iov_len;
	}
}

void spool_forget_before(struct spool *spool, uint64_t position)
{
	size_t count = (size_t)((position - spool->start) / BLOCK_BYTES);
	release_first(&spool->blocks, count);
	spool->start += count * BLOCK_BYTES;
}

void spool_finish(struct spool *spool)
{
	release_all(&spool->blocks);
}

void spool_lend(const struct spool *spool, uint64_t from, uint64_t to, struct loan *loan)
{
	while (from < to) {
		struct block *block = block_at(spool, from);
		struct iovec piece = piece_at(spool, from, to);
		block->users++;
		array_add_pointer(&loan->blocks, block);
		array_append(&loan->pieces, &piece, sizeof(piece));
		loan->bytes += piece.iov_len;
		from += piece.iov_len;
	}
}

void loan_return(struct loan *loan)
{
	release_all(&loan->blocks);
	array_finish(&loan->pieces);
	loan->bytes = 0;
}
