#include "cli/transfer.h"

bool transfer_fetch(const struct call *call, const char *name, struct destination *destination,
		    Gputap__FileStamp *fetched, struct problem *problem)
{
	struct connection connection;
	bool is_good = target_ask(&connection, call,
				  &REQUEST(FETCH_TRACE, fetch_trace, (char *)name), problem);
	while (is_good && !connection.reply->is_last) {
		const ProtobufCBinaryData *data = &connection.reply->data;
		is_good = (!destination ||
			   destination_write(destination, data->data, data->len, problem)) &&
			  connection_receive(&connection, problem);
	}
	gputap__file_stamp__init(fetched);
	if (is_good && connection.reply->fetched) {
		*fetched = *connection.reply->fetched;
		fetched->base.n_unknown_fields = 0; /* they are freed with the reply */
	}
	connection_close(&connection);
	return is_good;
}

bool transfer_remove(const struct call *call, const char *name, Gputap__FileStamp *fetched,
		     struct problem *problem)
{
	Gputap__Request request = REQUEST(REMOVE_TRACE, remove_trace, (char *)name);
	request.fetched = fetched;
	struct connection connection;
	bool is_removed = target_ask(&connection, call, &request, problem);
	connection_close(&connection);
	if (is_removed && call->target->remove_frames)
		call->target->remove_frames(call, name);
	return is_removed;
}
