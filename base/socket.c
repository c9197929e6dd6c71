#include "base/socket.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"

static int open_socket(const char *name, int type, bool listens)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t length = strlen(name);
	if (length >= sizeof(address.sun_path))
		return -ENAMETOOLONG;
	memcpy(address.sun_path, name, length);
	if (name[0] == '@')
		address.sun_path[0] = '\0';
	socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);

	int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -errno;
	const struct sockaddr *generic = (const struct sockaddr *)&address;
	if (listens ? bind(fd, generic, size) == 0 && listen(fd, SOMAXCONN) == 0
		    : connect(fd, generic, size) == 0)
		return fd;
	int error = -errno;
	close(fd);
	return error;
}

int socket_connect(const char *name, int type)
{
	return open_socket(name, type, false);
}

static void remove_if_stale(const char *path, int type)
{
	struct stat status;
	if (lstat(path, &status) < 0 || !S_ISSOCK(status.st_mode))
		return;
	int fd = socket_connect(path, type | SOCK_NONBLOCK);
	if (fd >= 0)
		close(fd);
	else if (fd == -ECONNREFUSED)
		unlink(path);
}

int socket_listen(const char *name, int type)
{
	bool is_file = name[0] != '@';
	if (is_file)
		remove_if_stale(name, type);
	int fd = open_socket(name, type | SOCK_NONBLOCK, true);
	if (fd >= 0 && is_file)
		chmod(name, 0666);
	return fd;
}

struct socket_name socket_private_name(const char *prefix)
{
	struct socket_name name;
	format_into(name.text, sizeof(name.text), "%s-%d-%llx", prefix, getpid(),
		    (unsigned long long)clock_now_ns());
	return name;
}
