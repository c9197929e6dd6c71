#include "protos/message.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

void message_append(struct array *stream, const ProtobufCMessage *message)
{
	size_t size = protobuf_c_message_get_packed_size(message);
	uint32_t length = htole32((uint32_t)size);
	array_append(stream, &length, sizeof(length));
	protobuf_c_message_pack(message, array_add(stream, size));
}

void *message_copy(const ProtobufCMessage *message)
{
	uint8_t *bytes = xreallocarray(NULL, protobuf_c_message_get_packed_size(message), 1);
	size_t size = protobuf_c_message_pack(message, bytes);
	void *copy = protobuf_c_message_unpack(message->descriptor, NULL, size, bytes);
	free(bytes);
	return copy;
}

/* protobuf-c reads field number 0 in a padded tag, but not its own copy of that. So we try one. */
void *message_unpack(const ProtobufCMessageDescriptor *type, const void *data, size_t size)
{
	ProtobufCMessage *message = protobuf_c_message_unpack(type, NULL, size, data);
	void *copy = message ? message_copy(message) : NULL;
	message_destroy(message);
	return copy;
}

int message_take(struct array *stream, const ProtobufCMessageDescriptor *type, size_t max_bytes,
		 void **message)
{
	uint32_t length;
	if (stream->size < sizeof(length))
		return 0;
	memcpy(&length, stream->data, sizeof(length));
	size_t size = le32toh(length);
	if (size > max_bytes)
		return -EMSGSIZE;
	if (stream->size < sizeof(length) + size)
		return 0;

	*message = protobuf_c_message_unpack(type, NULL, size,
					     (uint8_t *)stream->data + sizeof(length));
	array_remove(stream, stream->data, sizeof(length) + size);
	return *message ? 1 : -EBADMSG;
}

void message_destroy(void *message)
{
	protobuf_c_message_free_unpacked(message, NULL);
}
