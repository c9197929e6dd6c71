#include "daemon/perfetto/buffer.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/pool.h"
#include "base/util.h"
#include "protos/optional.h"

/* The layout is that of Perfetto's shared_memory_abi.h. */
#define PAGE_STEP_KB 4
#define MAX_PAGE_KB 64
#define PAGE_HEADER_BYTES 8
#define PAGE_FREE 0
#define LAYOUT_SHIFT 28
#define FIRST_CHUNK_COMPLETE 3U
#define CHUNK_ALIGNMENT 4
#define SIZE_BYTES 4
#define MAX_FRAGMENTS 1023
#define CONTINUES_PREVIOUS (1U << 10)
#define CONTINUES_IN_NEXT (1U << 11)
#define MAX_WRITER_ID 1023

#define INCREMENTAL_STATE_CLEARED 1

/* So that a commit of them all fits in a frame. */
#define MAX_PAGES 4096

static const size_t chunks_of_layout[] = { 0, 1, 2, 4, 7, 14 };

struct chunk_header {
	uint32_t chunk_id;
	uint16_t writer_id;
	uint16_t fragments; /* their number, with the CONTINUES flags */
};

bool buffer_map(struct traced_buffer *buffer, int fd, uint32_t page_kb, struct problem *problem)
{
	/* Memory that could shrink under us would kill the daemon. */
	int seals = fcntl(fd, F_GET_SEALS);
	size_t page_bytes = (size_t)page_kb * 1024, page_count = 0;
	struct stat status;
	if (!buffer->pages && seals > 0 && seals & F_SEAL_SHRINK && fstat(fd, &status) == 0 &&
	    page_kb > 0 && page_kb <= MAX_PAGE_KB && page_kb % PAGE_STEP_KB == 0)
		page_count = (size_t)MIN((uint64_t)status.st_size / page_bytes, MAX_PAGES);

	void *pages = MAP_FAILED;
	if (page_count)
		pages = mmap(NULL, page_count * page_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			     0);
	close_fd(&fd);
	if (pages == MAP_FAILED)
		return problem_set(problem, false,
				   "its shared memory is not a sealed memfd of whole pages");
	buffer->pages = pages;
	buffer->page_bytes = page_bytes;
	buffer->page_count = page_count;
	return true;
}

void buffer_finish(struct traced_buffer *buffer)
{
	if (buffer->pages)
		munmap(buffer->pages, buffer->page_count * buffer->page_bytes);
	array_finish(&buffer->writers);
	*buffer = (struct traced_buffer){ 0 };
}

static bool is_in_use(const struct traced_buffer *buffer, uint32_t writer_id)
{
	array_for_each(struct traced_writer *, writer, &buffer->writers) {
		if ((*writer)->id == writer_id)
			return true;
	}
	return false;
}

void writer_add_packet(struct traced_writer *writer, Perfetto__TracePacket *packet)
{
	Perfetto__Trace trace = PERFETTO__TRACE__INIT;
	trace.packet = &packet;
	trace.n_packet = 1;
	size_t size = perfetto__trace__get_packed_size(&trace);
	perfetto__trace__pack(&trace, array_add(&writer->queue.bytes, size));
}

/* Tells readers that nothing is missing before it. */
static void start_sequence(struct traced_writer *writer)
{
	Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;
	SET_OPTIONAL(&packet, first_packet_on_sequence, true);
	SET_OPTIONAL(&packet, sequence_flags, INCREMENTAL_STATE_CLEARED);
	writer_add_packet(writer, &packet);
}

void buffer_add_writer(struct traced_buffer *buffer, struct traced_writer *writer,
		       uint32_t target_buffer)
{
	do
		buffer->last_writer_id = buffer->last_writer_id % MAX_WRITER_ID + 1;
	while (is_in_use(buffer, buffer->last_writer_id));
	*writer = (struct traced_writer){ .id = buffer->last_writer_id,
					  .target_buffer = target_buffer };
	array_add_pointer(&buffer->writers, writer);

	Perfetto__WriterNotice notice = PERFETTO__WRITER_NOTICE__INIT;
	SET_OPTIONAL(&notice, writer_id, writer->id);
	SET_OPTIONAL(&notice, target_buffer, target_buffer);
	port_tell(buffer->port, METHOD_ADD_WRITER, &notice.base);
	start_sequence(writer);
}

void buffer_remove_writer(struct traced_buffer *buffer, struct traced_writer *writer)
{
	array_remove_pointer(&buffer->writers, writer);
	packets_finish(&writer->queue);

	Perfetto__WriterNotice notice = PERFETTO__WRITER_NOTICE__INIT;
	SET_OPTIONAL(&notice, writer_id, writer->id);
	port_tell(buffer->port, METHOD_REMOVE_WRITER, &notice.base);
}

/* A varint that is padded to a fixed length, as Perfetto writes them. */
static void put_size(uint8_t *out, size_t size)
{
	for (size_t i = 0; i < SIZE_BYTES; i++, size >>= 7)
		out[i] = (uint8_t)((size & 0x7f) | (i < SIZE_BYTES - 1 ? 0x80 : 0));
}

/* Returns how much of the room it took. */
static size_t fill_chunk(struct traced_writer *writer, uint8_t *chunk, size_t room)
{
	const uint8_t *queue = writer->queue.bytes.data;
	unsigned flags = writer->fragments_sent_bytes ? CONTINUES_PREVIOUS : 0, count = 0;
	size_t used = sizeof(struct chunk_header);
	for (; writer->packets_sent_bytes < writer->queue.bytes.size && used + SIZE_BYTES < room &&
	       count < MAX_FRAGMENTS;
	     count++) {
		const uint8_t *next = queue + writer->packets_sent_bytes;
		ProtobufCBinaryData body = packets_next(&next);
		size_t size =
			MIN(body.len - writer->fragments_sent_bytes, room - used - SIZE_BYTES);
		put_size(chunk + used, size);
		memcpy(chunk + used + SIZE_BYTES, body.data + writer->fragments_sent_bytes, size);
		used += SIZE_BYTES + size;
		writer->fragments_sent_bytes += size;
		if (writer->fragments_sent_bytes == body.len) {
			writer->fragments_sent_bytes = 0;
			writer->packets_sent_bytes = (size_t)(next - queue);
		}
	}

	flags |= writer->fragments_sent_bytes ? CONTINUES_IN_NEXT : 0;
	struct chunk_header header = { writer->next_chunk_id++, (uint16_t)writer->id,
				       (uint16_t)(count | flags) };
	memcpy(chunk, &header, sizeof(header));
	return used;
}

static _Atomic uint32_t *page_state(const struct traced_buffer *buffer, size_t page)
{
	return (void *)(buffer->pages + page * buffer->page_bytes);
}

static size_t chunk_bytes(const struct traced_buffer *buffer, uint32_t layout)
{
	size_t bytes = (buffer->page_bytes - PAGE_HEADER_BYTES) / chunks_of_layout[layout];
	return bytes - bytes % CHUNK_ALIGNMENT;
}

/*
 * A page carries one chunk, and traced leaves a free page alone, so a single store hands it over.
 * traced keeps a chunk's unused end too, so the page is divided as finely as the chunk allows.
 */
static void fill_page(const struct traced_buffer *buffer, size_t page, struct traced_writer *writer)
{
	uint32_t layout = 1;
	uint8_t *chunk = buffer->pages + page * buffer->page_bytes + PAGE_HEADER_BYTES;
	size_t used = fill_chunk(writer, chunk, chunk_bytes(buffer, layout));
	while (layout + 1 < ARRAY_LEN(chunks_of_layout) && used <= chunk_bytes(buffer, layout + 1))
		layout++;
	memset(chunk + used, 0, chunk_bytes(buffer, layout) - used);
	atomic_store_explicit(page_state(buffer, page),
			      layout << LAYOUT_SHIFT | FIRST_CHUNK_COMPLETE, memory_order_release);
}

/* They take turns, so that a busy trace cannot starve a quiet one. */
static struct traced_writer *next_with_packets(struct traced_buffer *buffer)
{
	struct traced_writer **writers = buffer->writers.data;
	size_t count = array_count(&buffer->writers, struct traced_writer *);
	for (size_t i = 0; i < count; i++) {
		struct traced_writer *writer = writers[++buffer->turn % count];
		if (writer->packets_sent_bytes < writer->queue.bytes.size)
			return writer;
	}
	return NULL;
}

static Perfetto__Commit__Chunk *describe_chunk(struct pool *pool, size_t page,
					       const struct traced_writer *writer)
{
	Perfetto__Commit__Chunk *chunk = pool_alloc(pool, 1, sizeof(*chunk));
	perfetto__commit__chunk__init(chunk);
	SET_OPTIONAL(chunk, page, (uint32_t)page);
	SET_OPTIONAL(chunk, chunk, 0);
	SET_OPTIONAL(chunk, target_buffer, writer->target_buffer);
	return chunk;
}

/* Returns whether that was everything. */
static bool forget_sent_packets(struct traced_buffer *buffer)
{
	bool is_empty = true;
	array_for_each(struct traced_writer *, item, &buffer->writers) {
		struct traced_writer *writer = *item;
		struct array *queue = &writer->queue.bytes;
		if (writer->packets_sent_bytes)
			array_remove(queue, queue->data, writer->packets_sent_bytes);
		writer->packets_sent_bytes = 0;
		is_empty &= queue->size == 0;
	}
	return is_empty;
}

void buffer_send(struct traced_buffer *buffer)
{
	struct pool pool = { 0 };
	struct array chunks = { 0 };
	size_t page = 0;
	for (; page < buffer->page_count; page++) {
		if (atomic_load_explicit(page_state(buffer, page), memory_order_acquire) !=
		    PAGE_FREE)
			continue;
		struct traced_writer *writer = next_with_packets(buffer);
		if (!writer)
			break;
		fill_page(buffer, page, writer);
		array_add_pointer(&chunks, describe_chunk(&pool, page, writer));
	}

	Perfetto__Commit commit = PERFETTO__COMMIT__INIT;
	commit.chunks = pool_adopt_pointers(&pool, &chunks, &commit.n_chunks);
	if (forget_sent_packets(buffer) && buffer->flush_id) {
		SET_OPTIONAL(&commit, flush_id, buffer->flush_id);
		buffer->flush_id = 0;
	}
	/* The reply comes once traced has freed the pages. */
	if (commit.n_chunks && page == buffer->page_count)
		port_ask(buffer->port, METHOD_COMMIT, &commit.base);
	else if (commit.n_chunks || commit.has_flush_id)
		port_tell(buffer->port, METHOD_COMMIT, &commit.base);
	pool_finish(&pool);
}
