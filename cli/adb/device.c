#include "cli/adb/device.h"

#include <errno.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/log.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/installed.h"
#include "daemon/platform.h"

#define PRODUCTS_VARIABLE "GPUTAP_DEVICE_DIR"

/* One for each user, since `adb root` would leave files that the shell user cannot touch. */
#define FOLDER_PREFIX "/data/local/tmp/gputap-"

static const struct {
	const char *state;
	const char *advice;
} advice_for_states[] = {
	{ "unauthorized", "has not authorized this computer; unlock it and allow USB debugging" },
	{ "no permissions", "cannot be opened by this user; it needs a udev rule or the group "
			    "plugdev" },
	{ "offline", "is offline; plug it in again, or run `adb reconnect`" },
};

static bool is_ready(const char *serial, const char *state)
{
	if (strcmp(state, "device") == 0)
		return true;
	for (size_t i = 0; i < ARRAY_LEN(advice_for_states); i++) {
		const char *known = advice_for_states[i].state;
		if (strncmp(state, known, strlen(known)) == 0) {
			log_error("%s %s", serial, advice_for_states[i].advice);
			return false;
		}
	}
	log_error("%s is not ready: adb calls it \"%s\"", serial, state);
	return false;
}

static bool choose_serial(struct adb_device *device, const char *wanted)
{
	if (!adb_tool_run(&device->tool, NULL, (const char *[]){ "devices", NULL })) {
		log_error("%s", device->tool.error);
		return false;
	}

	char all[512] = "";
	const char *serial = NULL, *state = NULL;
	size_t matches = 0;
	for (char *rest = adb_tool_text(&device->tool), *line; (line = strsep(&rest, "\n"));) {
		const char *name = strsep(&line, "\t");
		if (!line)
			continue;
		size_t length = strlen(all);
		format_into(all + length, sizeof(all) - length, "%s%s", length ? ", " : "", name);
		if (!wanted || strcmp(name, wanted) == 0) {
			serial = name;
			state = text_trim(line);
			matches++;
		}
	}

	if (!all[0])
		log_error("adb sees no device; plug one in and turn on USB debugging");
	else if (matches == 0)
		log_error("adb sees no device %s, only %s", wanted, all);
	else if (matches > 1)
		log_error("adb sees several devices (%s); choose one with --adb=SERIAL", all);
	else if (is_ready(serial, state))
		device->serial = adb_format(device, "%s", serial);
	return device->serial != NULL;
}

/*
 * Any app may take an abstract name, and through adb we cannot see who answers. So the name is
 * a secret that only our folder holds. If two gputaps make one at once, the first counts.
 */
static bool prepare(struct adb_device *device)
{
	uint64_t secret = 0;
	getrandom(&secret, sizeof(secret), 0);
	char *script = xasprintf("umask 077; folder=" FOLDER_PREFIX
				 "$(id -u); mkdir -p $folder && cd $folder && "
				 "{ test -s socket || echo @gputap-%016" PRIx64 " >>socket; } && "
				 "echo $folder $(head -n 1 socket) $(uname -m) "
				 "$(test -e " ANDROID_DAEMON " && echo yes)",
				 secret);
	bool has_run = adb_tool_run(&device->tool, device->serial,
				    (const char *[]){ "shell", script, NULL });
	free(script);
	if (!has_run)
		return false;

	char *words = adb_format(device, "%s", adb_tool_text(&device->tool));
	device->folder = strsep(&words, " ");
	device->pushed_socket = strsep(&words, " ");
	device->machine = strsep(&words, " ");
	device->has_service = words != NULL;
	device->is_root = strcmp(device->folder, FOLDER_PREFIX "0") == 0;
	format_into(device->tool.error, sizeof(device->tool.error), "its shell is not Android's");
	return device->machine != NULL;
}

struct adb_device *adb_device(const struct call *call)
{
	static struct adb_device device;
	if (device.machine)
		return &device;

	const char *wanted = call_option(call, "adb");
	if (!wanted[0])
		wanted = getenv("ANDROID_SERIAL");
	if (!choose_serial(&device, wanted && wanted[0] ? wanted : NULL))
		return NULL;
	if (!prepare(&device)) {
		adb_complain(&device, "cannot make a folder in /data/local/tmp");
		return NULL;
	}
	return &device;
}

int adb_complain(const struct adb_device *device, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *what = xvasprintf(format, arguments);
	va_end(arguments);
	log_error("%s: %s: %s", device->serial, what, device->tool.error);
	free(what);
	return EXIT_FAILURE;
}

char *adb_format(struct adb_device *device, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	size_t size = strlen(text) + 1;
	char *kept = memcpy(pool_alloc(&device->pool, size, 1), text, size);
	free(text);
	return kept;
}

const char *adb_quote(struct adb_device *device, const char *text)
{
	char *word = pool_alloc(&device->pool, 4 * strlen(text) + 3, 1), *end = word;
	*end++ = '\'';
	for (; *text; text++) {
		if (*text == '\'')
			end = stpcpy(end, "'\\'");
		*end++ = *text;
	}
	*end = '\'';
	return word;
}

bool adb_shell(struct adb_device *device, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *command = xvasprintf(format, arguments);
	va_end(arguments);
	char *script = xasprintf("cd %s || exit; %s", adb_quote(device, device->folder), command);
	bool has_succeeded = adb_tool_run(&device->tool, device->serial,
					  (const char *[]){ "shell", script, NULL });
	free(script);
	free(command);
	return has_succeeded;
}

const char *adb_find_product(struct adb_device *device, const char *machine, const char *name)
{
	if (strchr(machine, '/'))
		return NULL;
	const char *chosen = getenv(PRODUCTS_VARIABLE);
	char *wanted = adb_format(device, "%s/%s/%s", chosen ? chosen : "device", machine, name);
	char *found = chosen ? realpath(wanted, NULL) : find_installed(wanted);
	const char *path = found ? adb_format(device, "%s", found) : NULL;
	free(found);
	return path;
}

/* Another gputap may be pushing or running the same file, so it appears whole or not at all. */
bool adb_push(struct adb_device *device, const char *path, const char *name)
{
	const char *partial = adb_format(device, "%s/%s.%d", device->folder, name, getpid());
	const char *word = adb_quote(device, partial);
	return adb_tool_run(&device->tool, device->serial,
			    (const char *[]){ "push", path, partial, NULL }) &&
	       adb_shell(device, "chmod 700 %s && mv -f %s %s", word, word, name);
}

static int connect_to_port(uint16_t port)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_port = htons(port),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	struct timeval patience = { .tv_sec = ADB_PATIENCE_S };
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd >= 0 && (setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) < 0 ||
			connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0))
		close_fd(&fd);
	return fd;
}

/* A connection outlives its forward. So none is left behind, and unplugging loses no state. */
bool adb_exchange(struct adb_device *device, const char *socket_name, struct connection *connection,
		  const Gputap__Request *request)
{
	*connection = (struct connection){ .fd = -1 };
	struct adb_tool *tool = &device->tool;
	bool is_abstract = socket_name[0] == '@';
	char remote[160], local[16];
	format_into(remote, sizeof(remote), "local%s:%s", is_abstract ? "abstract" : "filesystem",
		    socket_name + is_abstract);
	if (!adb_tool_run(tool, device->serial,
			  (const char *[]){ "forward", "tcp:0", remote, NULL }))
		return false;
	int64_t port;
	if (!parse_integer(adb_tool_text(tool), &port) || port < 1 || port > UINT16_MAX) {
		format_into(tool->error, sizeof(tool->error), "`adb forward` gave no port");
		return false;
	}

	connection->fd = connect_to_port((uint16_t)port);
	const char *failure = connection->fd < 0 ? "adb's server is not on this computer"
						 : connection_exchange(connection, request);
	format_into(local, sizeof(local), "tcp:%d", (int)port);
	adb_tool_run(tool, device->serial, (const char *[]){ "forward", "--remove", local, NULL });
	if (failure)
		format_into(tool->error, sizeof(tool->error), "%s", failure);
	return !failure;
}
