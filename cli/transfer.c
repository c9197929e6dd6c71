#include "cli/transfer.h"

bool transfer_fetch(struct transfer *transfer, struct destination *destination,
		    struct problem *problem)
{
	Gputap__Request request = REQUEST(FETCH_TRACE, fetch_trace, (char *)transfer->name);
	struct connection connection;
	bool is_good = target_ask(&connection, transfer->call, &request, problem);
	while (is_good && !connection.reply->is_last) {
		const ProtobufCBinaryData *data = &connection.reply->data;
		is_good = (!destination ||
			   destination_write(destination, data->data, data->len, problem)) &&
			  connection_receive(&connection, problem);
	}
	if (is_good && connection.reply->fetched)
		transfer->fetched = *connection.reply->fetched;
	/* The reply's header may point to unknown fields, which are freed with it. */
	transfer->fetched.base =
		(ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&gputap__file_stamp__descriptor);
	transfer->has_timed_out = connection_has_timed_out(&connection);
	connection_close(&connection);
	return is_good;
}

bool transfer_remove(struct transfer *transfer, struct problem *problem)
{
	const struct call *call = transfer->call;
	Gputap__Request request = REQUEST(REMOVE_TRACE, remove_trace, (char *)transfer->name);
	request.fetched = &transfer->fetched;
	struct connection connection;
	bool is_removed = target_ask(&connection, call, &request, problem);
	transfer->has_timed_out = connection_has_timed_out(&connection);
	connection_close(&connection);
	if (is_removed && call->target->remove_parts)
		call->target->remove_parts(call, transfer->name);
	return is_removed;
}
