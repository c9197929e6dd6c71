/*
 * The kernel's side of a fake device, for a library in tests/fakes. The library lists its nodes
 * with FAKE_NODES. Each is an ordinary file in the tree that $FAKE_ROOT names, and calls on it go
 * to the node's hooks instead of the kernel. Several fakes may be preloaded together.
 */
#ifndef TESTS_SUPPORT_FAKE_DEVICE_H
#define TESTS_SUPPORT_FAKE_DEVICE_H

#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/util.h"

#pragma GCC visibility push(hidden)

struct fake_file {
	const struct fake_node *node;
	int fd;
	void *data; /* the fake's own */
};

/*
 * Every hook is optional, and fails with a negative errno. A fake's hooks run one at a time, and
 * calls that they make themselves go straight to the kernel.
 */
struct fake_node {
	const char *path; /* "/dev/kgsl-3d0" */
	int (*open)(struct fake_file *file);
	int (*ioctl)(struct fake_file *file, uint32_t request, void *argument);
	/* Serves read, and pread at offset 0, so it suits both streams and sysfs files. */
	ssize_t (*read)(struct fake_file *file, void *buffer, size_t size);
	void (*close)(struct fake_file *file);
};

/* From a hook: gives the hooks of `node` to a descriptor that an ioctl is about to return. */
struct fake_file *fake_adopt(int fd, const struct fake_node *node);

/* An environment variable as a number, in decimal or 0x form. */
int64_t fake_setting(const char *variable, int64_t fallback);

/*
 * A number shared with the test while the fake runs, at no cost in system calls: a setting to
 * change, or a tally to check. It starts at 0. `name` is a string constant. See fake_device.py.
 */
volatile int64_t *fake_cell(const char *name);

/* The number in a text file of the tree, such as a sysfs switch. */
int64_t fake_file_number(const char *path, int64_t fallback);

/* How long the GPU has worked: as a Workload of fake_device.py says, or else all the time. */
int64_t fake_work_ns(void);

/* The Workload's latest change, for a fake that needs to know about moments that have passed. */
struct fake_load {
	int64_t since_ns;
	int64_t done_ns;
	int64_t percent;
};

struct fake_load fake_load(void);

/* What follows serves FAKE_NODES. */
int fake_openat(const struct fake_node *nodes, size_t count, int folder, const char *path,
		int flags, va_list mode);
int fake_ioctl(int fd, unsigned long request, void *argument);
ssize_t fake_read(int fd, void *buffer, size_t size);
ssize_t fake_pread(int fd, void *buffer, size_t size, int64_t offset);
int fake_close(int fd);

#pragma GCC visibility pop

/* The function that this library stands in front of: libc's, or another fake's. */
#define FAKE_NEXT(function, symbol) \
	__extension__({ \
		static void *_Atomic next; \
		if (!next) \
			next = dlsym(RTLD_NEXT, symbol); \
		(__typeof__(&(function)))(void *)next; \
	})

#define FAKE_VARIADIC(symbol, last, call, ...) \
	int interposed_##symbol(__VA_ARGS__, ...) __asm__(#symbol); \
	int interposed_##symbol(__VA_ARGS__, ...) \
	{ \
		va_list rest; \
		va_start(rest, last); \
		int result = call; \
		va_end(rest); \
		return result; \
	}

#define FAKE_FIXED(type, symbol, call, ...) \
	type interposed_##symbol(__VA_ARGS__) __asm__(#symbol); \
	type interposed_##symbol(__VA_ARGS__) \
	{ \
		return call; \
	}

/* A macro, so that programs which merely link the support library keep libc's functions. */
#define FAKE_NODES(nodes) \
	FAKE_VARIADIC(open64, flags, \
		      fake_openat(nodes, ARRAY_LEN(nodes), AT_FDCWD, path, flags, rest), \
		      const char *path, int flags) \
	FAKE_VARIADIC(openat64, flags, \
		      fake_openat(nodes, ARRAY_LEN(nodes), folder, path, flags, rest), int folder, \
		      const char *path, int flags) \
	FAKE_VARIADIC(ioctl, request, fake_ioctl(fd, request, va_arg(rest, void *)), int fd, \
		      unsigned long request) \
	FAKE_FIXED(ssize_t, read, fake_read(fd, buffer, size), int fd, void *buffer, size_t size) \
	FAKE_FIXED(ssize_t, pread64, fake_pread(fd, buffer, size, offset), int fd, void *buffer, \
		   size_t size, int64_t offset) \
	FAKE_FIXED(int, close, fake_close(fd), int fd) \
	int interposed_open(const char *, int, ...) __asm__("open") \
		__attribute__((alias("open64"))); \
	int interposed_openat(int, const char *, int, ...) __asm__("openat") \
		__attribute__((alias("openat64")))

#endif
