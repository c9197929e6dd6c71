/* Whose a process is. */
#ifndef PROBES_LINUX_PROCESS_OWNER_H
#define PROBES_LINUX_PROCESS_OWNER_H

#include <stdbool.h>
#include <stdint.h>

/* The name of a process whose pid is of another namespace, and so says nothing of its owner. */
#define OUTSIDE_NAME "(outside the container)"

/* The texts are valid UTF-8, and may hold any character. */
struct process_owner {
	uint32_t uid;
	char user[64];    /* the name in /etc/passwd, or else the uid */
	char cgroup[512]; /* such as "/system.slice/train.service"; may be empty */
};

/* Opens three files. Returns false, with empty texts, if the process is gone or hidden. */
bool process_owner_read(struct process_owner *owner, int32_t pid);

#endif
