#include "cli/adb/changes.h"

#include <string.h>

#include "base/log.h"
#include "cli/adb/tracer.h"
#include "cli/unlock.h"

/*
 * The device and gputap may both be undoing, so they lock our folder. Android's services may not
 * be handed a descriptor of it, as `settings` would do with its standard input.
 */
#define LOCKED(script) "{ flock 0; { " script "; } </dev/null; } <."

#define RUN_UNDO "status=0; test -e undo && . ./undo"
#define REMOVE_UNDO "rm -f undo undo-after"

static bool is_being_written(struct adb_device *device, const char *socket_name, const char *name)
{
	struct connection connection;
	bool is_open = false;
	if (adb_exchange(device, socket_name, &connection, &REQUEST(LIST_TRACES, list_traces, true),
			 &(struct problem){ 0 })) {
		for (size_t i = 0; i < connection.reply->n_traces; i++) {
			const Gputap__Trace *trace = connection.reply->traces[i];
			is_open |= trace->is_open && strcmp(trace->name, name) == 0;
		}
	}
	connection_close(&connection);
	return is_open;
}

static bool undo_leftovers(struct adb_device *device, bool *is_in_use, struct problem *problem)
{
	*is_in_use = false;
	if (!tracer_tidy(device, problem))
		return false;
	if (!adb_shell(device, problem, "test -e undo || exit 0; cat undo-after || echo nothing"))
		return adb_explain(device, problem, "cannot read %s", device->folder);
	char *socket_name = adb_format(device, "%s", adb_text(device));
	if (!socket_name[0])
		return true;

	const char *trace_name = strsep(&socket_name, " ");
	*is_in_use = socket_name && is_being_written(device, socket_name, trace_name);
	if (*is_in_use)
		return true;
	log_info("%s: putting back what an earlier recording changed", device->serial);
	return changes_undo(device, problem);
}

bool adb_tidy(const struct call *call, struct problem *problem)
{
	struct adb_device *device = adb_device(call, problem);
	return device && undo_leftovers(device, &(bool){ false }, problem);
}

bool changes_begin(struct adb_device *device, struct problem *problem)
{
	bool is_in_use;
	if (!undo_leftovers(device, &is_in_use, problem))
		return false;
	return !is_in_use ||
	       problem_set(
		       problem, false,
		       "%s: another recording uses --app or --unlock; `gputap --adb stop` ends it",
		       device->serial);
}

bool changes_schedule(struct adb_device *device, const char *wait, const char *action,
		      struct problem *problem)
{
	/* adbd sends SIGHUP when the computer goes away. */
	return adb_shell(device, problem,
			 "owner=$(cat undo-after 2>/dev/null); trap '' HUP; "
			 "(exec </dev/null >/dev/null 2>&1; %s; " LOCKED(
				 "test \"$(cat undo-after)\" = \"$owner\" && { %s; }") ") &",
			 wait, action);
}

/* The daemon locks a trace while it writes it. A script that fails stays, for gputap to report. */
bool changes_belong_to(struct adb_device *device, const char *trace_path, struct problem *problem)
{
	return adb_shell(device, problem, "printf '%%s %%s' %s %s >undo-after",
			 adb_quote(device, path_name(trace_path)),
			 adb_quote(device, device->socket)) &&
	       changes_schedule(device,
				adb_format(device, "flock -s 0 <%s", adb_quote(device, trace_path)),
				RUN_UNDO "; test $status = 0 && " REMOVE_UNDO, problem);
}

bool changes_make(struct adb_device *device, const char *change, const char *undo,
		  struct problem *problem)
{
	return adb_shell(device, problem,
			 LOCKED("touch undo && { printf '%%s || status=1\\n' %s && cat undo; } "
				">undo.new && mv -f undo.new undo && %s"),
			 adb_quote(device, undo), change);
}

/* The script is removed even if a line of it fails, since that line would fail every time. */
bool changes_undo(struct adb_device *device, struct problem *problem)
{
	if (adb_shell(device, problem, LOCKED(RUN_UNDO "; " REMOVE_UNDO "; exit $status")))
		return true;
	return adb_explain(device, problem, "cannot put everything back");
}

static bool set_switch(void *data, const char *path, const char *value, struct problem *problem)
{
	struct adb_device *device = data;
	const char *file = adb_quote(device, path);
	if (adb_shell(device, problem, "cat %s && : >>%s", file, file)) {
		const char *before = adb_quote(device, adb_text(device));
		log_info("setting %s to %s while recording", path, value);
		if (changes_make(device,
				 adb_format(device, "echo %s >%s", adb_quote(device, value), file),
				 adb_format(device, "echo %s >%s", before, file), problem))
			return true;
	}
	return adb_explain(device, problem, "cannot unlock %s, which may need `adb root`", path);
}

bool changes_unlock(struct adb_device *device, const struct call *call,
		    const Gputap__Settings *settings, struct problem *problem)
{
	return for_each_switch(call, settings, set_switch, device, problem);
}
