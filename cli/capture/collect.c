#include "cli/capture/collect.h"

#include <stdlib.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/version.h"
#include "cli/capture/files.h"
#include "cli/host.h"
#include "protos/message.h"
#include "protos/optional.h"

#define RECORDING_NS (300 * NS_PER_MS)

static Gputap__Inventory *take_inventory(const struct call *call, struct problem *problem)
{
	struct connection connection = CONNECTION_INIT;
	Gputap__Inventory *inventory = NULL;
	if (host_ask_local(&connection, call, &REQUEST(LIST, list, true), problem))
		inventory = message_copy(&connection.reply->inventory->base);
	connection_close(&connection);
	return inventory;
}

/* Some files are opened only by a recording. A system that cannot record is worth capturing too. */
static void record_and_discard(const struct call *call)
{
	Gputap__Settings settings = GPUTAP__SETTINGS__INIT;
	SET_OPTIONAL(&settings, duration_ns, RECORDING_NS);
	struct connection connection = CONNECTION_INIT;
	struct problem ignored;
	bool has_reply =
		host_ask_local(&connection, call, &REQUEST(RECORD, record, &settings), &ignored);
	while (has_reply && !connection.reply->is_last)
		has_reply = connection_receive(&connection, &ignored);
	connection_close(&connection);
}

/* The drivers' versions are in the inventory. */
static char *describe_versions(const struct call *call)
{
	struct utsname system;
	if (call_option(call, "root") || uname(&system) < 0)
		return xstrdup("gputap " GPUTAP_VERSION "\n");
	return xasprintf("gputap " GPUTAP_VERSION "\nLinux %s %s\n", system.release,
			 system.machine);
}

Gputap__Capture *capture_collect(const struct call *call, struct problem *problem)
{
	Gputap__Capture capture = GPUTAP__CAPTURE__INIT;
	struct pool pool = { 0 };
	captured_files_begin();
	capture.inventory = take_inventory(call, problem);
	if (capture.inventory)
		record_and_discard(call);
	captured_files_end(&capture, &pool);
	capture.versions = describe_versions(call);

	Gputap__Capture *copy = capture.inventory ? message_copy(&capture.base) : NULL;
	message_destroy(capture.inventory);
	free(capture.versions);
	pool_finish(&pool);
	return copy;
}
