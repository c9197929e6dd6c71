#include "cli/adb/device.h"

#include <inttypes.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/parse.h"
#include "base/text.h"
#include "cli/adb/tool.h"
#include "cli/installed.h"
#include "daemon/platform.h"

#define PRODUCTS_VARIABLE "GPUTAP_DEVICE_DIR"

/* One for each user, since `adb root` would leave files that the shell user cannot touch. */
#define FOLDER_PREFIX "/data/local/tmp/gputap-"

#define RUN_ADB(device, problem, ...) \
	adb_run(&(device)->output, (device)->serial, (const char *[]){ __VA_ARGS__, NULL }, problem)

static const struct {
	const char *state;
	const char *advice;
} advice_for_states[] = {
	{ "unauthorized", "has not authorized this computer; unlock it and allow USB debugging" },
	{ "no permissions", "cannot be opened by this user; it needs a udev rule or the group "
			    "plugdev" },
	{ "offline", "is offline; plug it in again, or run `adb reconnect`" },
};

static bool is_ready(const char *serial, const char *state, struct problem *problem)
{
	if (strcmp(state, "device") == 0)
		return true;
	for (size_t i = 0; i < ARRAY_LEN(advice_for_states); i++) {
		const char *known = advice_for_states[i].state;
		if (strncmp(state, known, strlen(known)) == 0)
			return problem_set(problem, false, "%s %s", serial,
					   advice_for_states[i].advice);
	}
	return problem_set(problem, false, "%s is not ready: adb calls it \"%s\"", serial, state);
}

static bool choose_serial(struct adb_device *device, const char *wanted, struct problem *problem)
{
	if (!RUN_ADB(device, problem, "devices"))
		return false;

	char *all = NULL;
	const char *serial = NULL, *state = NULL;
	size_t matches = 0;
	for (char *rest = adb_text(device), *line; (line = strsep(&rest, "\n"));) {
		const char *name = strsep(&line, "\t");
		if (!line)
			continue;
		text_add_to_list(&all, "%s", name);
		if (!wanted || strcmp(name, wanted) == 0) {
			serial = name;
			state = text_trim(line);
			matches++;
		}
	}

	if (!all)
		problem_set(problem, false,
			    "adb sees no device; plug one in and turn on USB debugging");
	else if (matches == 0)
		problem_set(problem, false, "adb sees no device %s, only %s", wanted, all);
	else if (matches > 1)
		problem_set(problem, false,
			    "adb sees several devices (%s); choose one with --adb=SERIAL", all);
	else if (is_ready(serial, state, problem))
		device->serial = adb_format(device, "%s", serial);
	free(all);
	return device->serial != NULL;
}

/*
 * Any app may take an abstract name, and through adb we cannot see who answers. So the name is
 * a secret that only our folder holds. If two gputaps make one at once, the first counts.
 */
static bool prepare(struct adb_device *device, struct problem *problem)
{
	uint64_t secret = 0;
	getrandom(&secret, sizeof(secret), 0);
	char *script = adb_format(device,
				  "umask 077; folder=" FOLDER_PREFIX
				  "$(id -u); mkdir -p $folder && cd $folder && "
				  "{ test -s socket || echo @gputap-%016" PRIx64 " >>socket; } && "
				  "echo $folder $(head -n 1 socket) $(uname -m) "
				  "$(test -e " ANDROID_DAEMON " && echo yes)",
				  secret);
	if (!RUN_ADB(device, problem, "shell", script))
		return false;

	char *words = adb_format(device, "%s", adb_text(device));
	device->folder = strsep(&words, " ");
	device->pushed_socket = strsep(&words, " ");
	device->machine = strsep(&words, " ");
	device->has_service = words != NULL;
	device->is_root = strcmp(device->folder, FOLDER_PREFIX "0") == 0;
	return device->machine || problem_set(problem, false, "its shell is not Android's");
}

struct adb_device *adb_device(const struct call *call, struct problem *problem)
{
	static struct adb_device device;
	if (device.machine)
		return &device;

	const char *wanted = call_option(call, "adb");
	if (!wanted[0])
		wanted = getenv("ANDROID_SERIAL");
	if (!choose_serial(&device, wanted && wanted[0] ? wanted : NULL, problem))
		return NULL;
	if (!prepare(&device, problem)) {
		adb_explain(&device, problem, "cannot make a folder in /data/local/tmp");
		return NULL;
	}
	return &device;
}

bool adb_explain(const struct adb_device *device, struct problem *problem, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *what = xvasprintf(format, arguments);
	va_end(arguments);
	struct problem cause = *problem;
	problem_set(problem, false, "%s: %s: %s", device->serial, what, cause.text);
	free(what);
	return false;
}

char *adb_format(struct adb_device *device, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	array_add_pointer(&device->pool.blocks, text);
	return text;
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

bool adb_shell(struct adb_device *device, struct problem *problem, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *command = xvasprintf(format, arguments);
	va_end(arguments);
	char *script = xasprintf("cd %s || exit; %s", adb_quote(device, device->folder), command);
	bool has_succeeded = RUN_ADB(device, problem, "shell", script);
	free(script);
	free(command);
	return has_succeeded;
}

char *adb_text(struct adb_device *device)
{
	return text_trim(device->output.data);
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
bool adb_push(struct adb_device *device, const char *path, const char *name,
	      struct problem *problem)
{
	const char *partial = adb_format(device, "%s/%s.%d", device->folder, name, getpid());
	const char *word = adb_quote(device, partial);
	return RUN_ADB(device, problem, "push", path, partial) &&
	       adb_shell(device, problem, "chmod 700 %s && mv -f %s %s", word, word, name);
}

bool adb_push_program(struct adb_device *device, const char *name, struct problem *problem)
{
	/* The second is how a 64-bit kernel describes itself to a 32-bit shell. */
	const char *machine = strcmp(device->machine, "armv8l") == 0 ? "aarch64" : device->machine;
	const char *program = adb_find_product(device, machine, name);
	if (!program)
		return problem_set(problem, false,
				   "the device is %s, and this gputap has no binary for that; "
				   "`make device DEVICE_ARCH=%s` builds one",
				   machine, machine);
	return adb_push(device, program, name, problem);
}

static int connect_to_port(uint16_t port)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_port = htons(port),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		close_fd(&fd);
	return fd;
}

/* Each exchange has a forward of its own, so none is left behind or is lost by unplugging. */
bool adb_exchange(struct adb_device *device, const char *socket_name, struct connection *connection,
		  const Gputap__Request *request, struct problem *problem)
{
	*connection = CONNECTION_INIT;
	device->has_timed_out = false;
	bool is_abstract = socket_name[0] == '@';
	char remote[160], local[16];
	format_into(remote, sizeof(remote), "local%s:%s", is_abstract ? "abstract" : "filesystem",
		    socket_name + is_abstract);
	if (!RUN_ADB(device, problem, "forward", "tcp:0", remote))
		return false;
	int64_t port;
	if (!parse_integer(adb_text(device), &port) || port < 1 || port > UINT16_MAX)
		return problem_set(problem, false, "`adb forward` gave no port");

	connection->fd = connect_to_port((uint16_t)port);
	bool has_reply = connection->fd < 0 ? problem_set(problem, false,
							  "adb's server is not on this computer")
					    : connection_exchange(connection, request, problem);
	device->has_timed_out = connection_has_timed_out(connection);
	format_into(local, sizeof(local), "tcp:%d", (int)port);
	RUN_ADB(device, &(struct problem){ 0 }, "forward", "--remove", local);
	return has_reply;
}
