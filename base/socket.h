/* Unix sockets. A name is a path, or "@name" for an abstract one. Failures are negative errnos. */
#ifndef BASE_SOCKET_H
#define BASE_SOCKET_H

/* `type` is as for socket(2), which SOCK_CLOEXEC is added to. */
int socket_connect(const char *name, int type);

/* Non-blocking, and open to all: check each peer. Replaces a socket file that nobody answers. */
int socket_listen(const char *name, int type);

struct socket_name {
	char text[64];
};

/* The prefix, and then what no other process will choose. */
struct socket_name socket_private_name(const char *prefix);

#endif
