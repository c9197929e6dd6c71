/* Control messages on a stream: each follows its length, as four bytes, little-endian. */
#ifndef PROTOS_MESSAGE_H
#define PROTOS_MESSAGE_H

#include <protobuf-c/protobuf-c.h>

#include "base/array.h"

#define MAX_REQUEST_BYTES ((size_t)64 * 1024)
#define MAX_REPLY_BYTES ((size_t)64 * 1024 * 1024)

void message_append(struct array *stream, const ProtobufCMessage *message);

/*
 * Removes the first message from the stream and returns 1, or returns 0 if it has not all
 * arrived, -EMSGSIZE or -EBADMSG.
 */
int message_take(struct array *stream, const ProtobufCMessageDescriptor *type, size_t max_bytes,
		 void **message);

/* NULL if the bytes are malformed. */
void *message_unpack(const ProtobufCMessageDescriptor *type, const void *data, size_t size);

/* NULL only for what message_take has made of malformed bytes that protobuf-c lets pass. */
void *message_copy(const ProtobufCMessage *message);

/* For what these functions made. Accepts NULL. */
void message_destroy(void *message);

#endif
