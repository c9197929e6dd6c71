/* The device that --adb means. */
#ifndef CLI_ADB_DEVICE_H
#define CLI_ADB_DEVICE_H

#include "base/pool.h"
#include "cli/adb/target.h"

struct adb_device {
	struct array output; /* of the latest run of adb */
	struct pool pool;
	const char *serial;
	const char *machine;       /* as `uname -m` says */
	const char *folder;        /* ours, on the device */
	const char *pushed_socket; /* where a daemon that we pushed listens */
	const char *socket;        /* of the daemon in use, or NULL until that is chosen */
	bool is_root;
	bool has_service;
	bool has_timed_out; /* the latest exchange did, so that daemon is stopped or hung */
};

/* The same one for as long as the process lives, or NULL. */
struct adb_device *adb_device(const struct call *call, struct problem *problem);

/* Makes a problem read "SERIAL: WHAT: the problem". Returns false. */
bool adb_explain(const struct adb_device *device, struct problem *problem, const char *format, ...)
	PRINTF_LIKE(3);

/* These two give text that lives as long as the device. The second is one word for its shell. */
char *adb_format(struct adb_device *device, const char *format, ...) PRINTF_LIKE(2);
const char *adb_quote(struct adb_device *device, const char *text);

/* Runs a command in our folder. Its output is in device->output. */
bool adb_shell(struct adb_device *device, struct problem *problem, const char *format, ...)
	PRINTF_LIKE(3);

/* That output without the white space around it, until the next command. */
char *adb_text(struct adb_device *device);

/* The path of a file that was built for such a machine, or NULL. It lives as long as the device. */
const char *adb_find_product(struct adb_device *device, const char *machine, const char *name);

/* Into our folder, as a program. `name` must need no quoting. */
bool adb_push(struct adb_device *device, const char *path, const char *name,
	      struct problem *problem);

/* The same for one of our programs, as built for the device. */
bool adb_push_program(struct adb_device *device, const char *name, struct problem *problem);

/* connection_exchange with a socket of the device. Call connection_close either way. */
bool adb_exchange(struct adb_device *device, const char *socket_name, struct connection *connection,
		  const Gputap__Request *request, struct problem *problem);

#endif
