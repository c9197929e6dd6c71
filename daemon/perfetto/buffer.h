/*
 * Moves packets to traced through the memory that it shares with us. Packets wait in their
 * writer's queue until there is room, so none is lost or cut short here: it is the recording that
 * drops samples, and counts them, when the queue is long.
 */
#ifndef DAEMON_PERFETTO_BUFFER_H
#define DAEMON_PERFETTO_BUFFER_H

#include "daemon/encoder/packet.h"
#include "daemon/perfetto/port.h"

/* One sequence of packets. */
struct traced_writer {
	struct packets queue; /* the owner adds to it */
	uint32_t id;
	uint32_t target_buffer;
	uint32_t next_chunk_id;
	size_t packets_sent_bytes;   /* whole packets at the front of the queue */
	size_t fragments_sent_bytes; /* of the body of the packet after those */
};

/* All zeros but `port` is a buffer that traced has yet to set up. */
struct traced_buffer {
	struct port *port;
	uint8_t *pages;
	size_t page_bytes;
	size_t page_count;
	struct array writers; /* struct traced_writer * */
	size_t turn;
	uint32_t last_writer_id;
	uint64_t flush_id; /* to acknowledge once the queues are empty, or 0 */
};

/* Closes `fd`. */
bool buffer_map(struct traced_buffer *buffer, int fd, uint32_t page_kb, struct problem *problem);

/* Leaves it all zeros. The writers must be removed first. */
void buffer_finish(struct traced_buffer *buffer);

/* The writer is the caller's memory. Removing it discards its queue. */
void buffer_add_writer(struct traced_buffer *buffer, struct traced_writer *writer,
		       uint32_t target_buffer);
void buffer_remove_writer(struct traced_buffer *buffer, struct traced_writer *writer);

void writer_add_packet(struct traced_writer *writer, Perfetto__TracePacket *packet);

/* Commits all that fits. Call it again when traced replies, which it does if that was not all. */
void buffer_send(struct traced_buffer *buffer);

#endif
