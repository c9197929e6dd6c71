/* Other processes, as /proc shows them. */
#ifndef PROBES_LINUX_PROCESS_H
#define PROBES_LINUX_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * A process's name as Perfetto gives it: its first argument, or else the kernel's short name. The
 * process chose these bytes. Returns false, with an empty name, if it is gone or hidden.
 */
bool process_read_name(int32_t pid, char *name, size_t size);

/* What follows "FIELD:" in a process's status, read into `text`; or NULL. Pid 0 is ours. */
const char *process_read_status(int32_t pid, const char *field, char *text, size_t size);

/* Whether a process has ended, as opposed to letting go of the GPU. */
bool process_has_exited(int32_t pid);

/* Whether a process is a child of `ancestor`, or of one that descends from it. */
bool process_descends_from(int32_t pid, int32_t ancestor);

/* Whether /proc shows the processes that our own system calls reach, and is not a copy. */
bool process_table_is_live(void);

/* CPU time so far, which takes no permission, or -1. */
int64_t process_cpu_ns(int32_t pid);

/* Returns the folder or a negative errno: -EACCES only if the process is there and refuses. */
int process_open_fdinfo(int32_t pid);

/* False if any process's descriptors are closed to us, or it may be hidden altogether. */
bool process_all_are_readable(void);

#endif
