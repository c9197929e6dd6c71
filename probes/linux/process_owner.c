#include "probes/linux/process_owner.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "probes/linux/process.h"
#include "probes/root.h"

/* The file is read directly, since getpwuid may wait for a directory server. */
static void name_user(struct process_owner *owner)
{
	format_into(owner->user, sizeof(owner->user), "%u", owner->uid);
	int fd = root_open(O_RDONLY, "/etc/passwd");
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	if (!file) {
		close_fd(&fd);
		return;
	}
	for (char line[4096]; fgets(line, sizeof(line), file);) {
		char *rest = line;
		const char *name = strsep(&rest, ":");
		strsep(&rest, ":");
		const char *uid = strsep(&rest, ":");
		if (uid && strcmp(uid, owner->user) == 0) {
			format_into(owner->user, sizeof(owner->user), "%s", name);
			break;
		}
	}
	fclose(file);
}

/* Lines read "ID:CONTROLLERS:PATH". With cgroup v1, the unified hierarchy may be left unused. */
static void find_cgroup(struct process_owner *owner, char *lines)
{
	for (char *line; (line = strsep(&lines, "\n"));) {
		strsep(&line, ":");
		const char *controllers = strsep(&line, ":");
		bool is_main =
			line && (!controllers[0] || strcmp(controllers, "name=systemd") == 0);
		if (is_main && strlen(owner->cgroup) <= strlen("/"))
			format_into(owner->cgroup, sizeof(owner->cgroup), "%s", line);
	}
}

bool process_owner_read(struct process_owner *owner, int32_t pid)
{
	*owner = (struct process_owner){ 0 };
	/* The owner of /proc/PID's files would be root for a process that cannot be dumped. */
	char text[4096];
	const char *uid = process_read_status(pid, "Uid", text, sizeof(text));
	if (!uid)
		return false;
	owner->uid = (uint32_t)strtoul(uid, NULL, 10);
	name_user(owner);
	if (root_read(text, sizeof(text), "/proc/%d/cgroup", pid) > 0)
		find_cgroup(owner, text);
	text_make_utf8(owner->user);
	text_make_utf8(owner->cgroup);
	return true;
}
