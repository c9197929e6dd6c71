#include "cli/transfer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/adb/adb.h"

const char *trace_name_of(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

int transfer_trace(const struct call *call, const char *name, struct destination *destination)
{
	struct connection connection;
	int status =
		connection_ask(&connection, call, &REQUEST(FETCH_TRACE, fetch_trace, (char *)name));
	while (!status && !connection.reply->is_last) {
		const ProtobufCBinaryData *data = &connection.reply->data;
		status = destination_write(destination, data->data, data->len)
				 ? connection_receive(&connection)
				 : EXIT_FAILURE;
	}
	connection_close(&connection);
	/* The daemon's copy may be removed next. A pipe has no disk, and gives EINVAL. */
	if (!status && fsync(destination->fd) < 0 && errno != EINVAL) {
		log_error("cannot write %s: %s", destination->path, strerror(errno));
		return EXIT_FAILURE;
	}
	return status;
}

int transfer_remove_trace(const struct call *call, const char *name)
{
	int status = connection_run(call, &REQUEST(REMOVE_TRACE, remove_trace, (char *)name), NULL);
	if (!status && USES_ADB(call))
		adb_remove_frames(call, name);
	return status;
}
