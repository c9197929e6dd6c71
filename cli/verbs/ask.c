#include "cli/verbs/ask.h"

#include <stdlib.h>

int ask_and_print(const struct call *call, const Gputap__Request *request,
		  int (*print)(const Gputap__Reply *reply, const struct call *call))
{
	struct connection connection;
	struct problem problem;
	int status = EXIT_SUCCESS;
	if (!target_ask(&connection, call, request, &problem))
		status = call_fail(call, &problem);
	else if (print)
		status = print(connection.reply, call);
	connection_close(&connection);
	return status;
}
