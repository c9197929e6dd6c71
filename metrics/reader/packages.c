#include "metrics/reader/packages.h"

#include <stdlib.h>

#include "base/android.h"

/* Lower uids are the platform's, and many daemons share each. */
#define FIRST_APP_UID 10000
#define UIDS_PER_USER 100000

/* Of an app that is started more often, the later runs count for the last of these. */
#define MAX_PROCESSES 256

struct package_process {
	int32_t pid;
	int64_t seen_ns;
};

struct uid_owner {
	const char *package;
	bool is_running; /* a process's word counts for more, since packages may share a uid */
};

struct package_reader {
	struct map processes; /* an array of struct package_process, by package and is_helper */
	struct map by_pid;    /* its package, or else its name */
	struct map uids;      /* uint32_t, by package */
	struct map by_uid;    /* struct uid_owner */
};

struct package_reader *packages_create(void)
{
	return xcalloc(1, sizeof(struct package_reader));
}

void packages_destroy(struct package_reader *packages)
{
	map_finish(&packages->processes, map_destroy_array);
	map_finish(&packages->by_pid, NULL);
	map_finish(&packages->uids, free);
	map_finish(&packages->by_uid, free);
	free(packages);
}

static void note_uid(struct reader *reader, uint64_t uid, const char *package, bool is_running)
{
	if (uid % UIDS_PER_USER < FIRST_APP_UID)
		return;
	*(uint32_t *)store_enter(reader->run, &reader->packages->uids,
				 MAP_KEY((uintptr_t)package, 0), sizeof(uint32_t)) =
		(uint32_t)(uid % UIDS_PER_USER);
	struct uid_owner *owner = store_enter(reader->run, &reader->packages->by_uid,
					      MAP_KEY(uid % UIDS_PER_USER, 0), sizeof(*owner));
	if (!owner->package || (is_running && !owner->is_running))
		*owner = (struct uid_owner){ package, is_running };
}

bool packages_read_list(struct reader *reader, const struct decoded_packet *packet)
{
	struct bytes in = packet->payload;
	for (struct wire_field field; wire_next(&in, &field) && reader_is_ok(reader);) {
		if (field.tag != BYTES(PACKAGES_PACKAGE))
			continue;
		struct wire_record package;
		if (!decode_record(field.bytes, &package))
			return false;
		if (bytes_left(package.bytes[PACKAGE_NAME]) > 0)
			note_uid(reader, package.numbers[PACKAGE_UID],
				 store_text(reader->run, package.bytes[PACKAGE_NAME]), false);
	}
	return in.next == in.end;
}

void packages_note_process(struct reader *reader, const char *name, int32_t pid, uint32_t uid,
			   int64_t time_ns)
{
	/* An app's helper processes have names such as "com.example.game:crash". */
	size_t length = strspn(name, PACKAGE_LETTERS);
	bool is_helper = name[length] == ':';
	bool is_app = (!name[length] || is_helper) && memchr(name, '.', length);
	struct run *run = reader->run;
	const char *package = is_app && is_helper ? store_span(run, name, length) : name;
	if (pid <= 0 || !name[0])
		return;
	if (is_app)
		note_uid(reader, uid, package, true);

	struct map_entry *known =
		store_enter_slowly(run, &reader->packages->by_pid, MAP_KEY(pid, 0), 0);
	bool is_new = known->value != package;
	known->value = (void *)package;
	if (!is_app || !is_new)
		return;
	struct array *processes =
		store_enter(run, &reader->packages->processes,
			    MAP_KEY((uintptr_t)package, is_helper), sizeof(*processes));
	struct package_process process = { pid, time_ns };
	if (array_count(processes, process) < MAX_PROCESSES)
		array_append(processes, &process, sizeof(process));
}

static const char *skip(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

const char *packages_skip_hash_code(const char *layer)
{
	size_t length = strspn(layer, "0123456789abcdef");
	return length > 0 && layer[length] == ' ' ? layer + length + 1 : layer;
}

const char *packages_of_layer(struct reader *reader, const char *layer)
{
	const char *start = packages_skip_hash_code(layer);
	start = skip(skip(skip(start, "SurfaceView["), "SurfaceView - "), "VRI-");
	size_t length = strspn(start, PACKAGE_LETTERS);
	return length > 0 && start[length] == '/' ? store_span(reader->run, start, length) : NULL;
}

const char *packages_of_pid(const struct reader *reader, int32_t pid)
{
	return map_find(&reader->packages->by_pid, MAP_KEY(pid, 0));
}

const char *packages_of_uid(const struct reader *reader, uint32_t uid)
{
	const struct uid_owner *owner =
		map_find(&reader->packages->by_uid, MAP_KEY(uid % UIDS_PER_USER, 0));
	return owner ? owner->package : NULL;
}

int32_t packages_pid_at(const struct reader *reader, const char *package, int64_t time_ns)
{
	const struct map *all = &reader->packages->processes;
	const struct array *processes = map_find(all, MAP_KEY((uintptr_t)package, false));
	if (!processes)
		processes = map_find(all, MAP_KEY((uintptr_t)package, true));
	if (!processes) {
		const uint32_t *uid =
			map_find(&reader->packages->uids, MAP_KEY((uintptr_t)package, 0));
		return uid ? PID_OF_UID(*uid) : 0;
	}

	const struct package_process *first = processes->data, *current = NULL;
	array_for_each(const struct package_process, process, processes) {
		if (process->seen_ns < first->seen_ns)
			first = process;
		if (process->seen_ns <= time_ns &&
		    (!current || process->seen_ns > current->seen_ns))
			current = process;
	}
	return (current ? current : first)->pid;
}
