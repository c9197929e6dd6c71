/*
 * Makes the kernel misbehave, for the file whose path ends in $FAULTY_FILE, for the files that
 * the daemon writes, and for the clock. Tests steer it through the cells named below.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "tests/support/fake_device.h"

#define CELL(name) ((_Atomic int64_t *)fake_cell(name))

static _Atomic int64_t *suspended_ns;
static int64_t origin_ns; /* of the count of microseconds */
static int (*real_clock_gettime)(clockid_t clock, struct timespec *time);

__attribute__((constructor)) static void set_up(void)
{
	*(void **)&real_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
	suspended_ns = CELL("suspended_ns");
	/* The count is read as a frequency, so it starts at 1 GHz. Uptime grows implausible. */
	origin_ns = clock_now_ns() - 1000 * NS_PER_S;
}

static bool is_named(int fd, const char *ending)
{
	char link[64], path[PATH_MAX];
	format_into(link, sizeof(link), "/proc/self/fd/%d", fd);
	ssize_t length = readlink(link, path, sizeof(path));
	ssize_t start = ending ? length - (ssize_t)strlen(ending) : -1;
	return start >= 0 && memcmp(path + start, ending, strlen(ending)) == 0;
}

static void wait_while(const char *cell)
{
	while (*CELL(cell))
		usleep(5000);
}

static ssize_t fail_with(int64_t error)
{
	errno = (int)error;
	return -1;
}

static ssize_t faulty_pread(int fd, void *buffer, size_t size, int64_t offset)
{
	if (!is_named(fd, getenv("FAULTY_FILE")))
		return syscall(SYS_pread64, fd, buffer, size, offset);

	++*CELL("reads");
	wait_while("read_hangs");
	if (*CELL("read_delay_us"))
		usleep((useconds_t)*CELL("read_delay_us"));
	if (*CELL("read_errno"))
		return fail_with(*CELL("read_errno"));

	/* The file position, which pread does not use, counts this descriptor's reads. */
	int64_t lifetime = *CELL("reads_until_dead");
	if (lifetime && lseek(fd, 1, SEEK_CUR) > lifetime)
		return fail_with(ENODEV);
	if (*CELL("counts_microseconds"))
		return snprintf(buffer, size, "%lld\n",
				(long long)((clock_now_ns() - origin_ns) / NS_PER_US));
	return syscall(SYS_pread64, fd, buffer, size, offset);
}

static ssize_t faulty_writev(int fd, const struct iovec *pieces, int count)
{
	if (!is_named(fd, ".pftrace") && !is_named(fd, ".prom.new"))
		return syscall(SYS_writev, fd, pieces, count);

	wait_while("disk_stalls");
	int64_t disk_bytes = *CELL("disk_bytes"), room = disk_bytes - lseek(fd, 0, SEEK_CUR);
	if (!disk_bytes)
		return syscall(SYS_writev, fd, pieces, count);
	if (room <= 0)
		return fail_with(*CELL("disk_errno"));
	return syscall(SYS_write, fd, pieces->iov_base, MIN(pieces->iov_len, (size_t)room));
}

/* The daemon lists the trace folder before it creates a file there. */
static DIR *faulty_opendir(const char *path)
{
	if (fnmatch("*/traces", path, 0) == 0) {
		++*CELL("listings");
		wait_while("folder_hangs");
	}
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 ? NULL : fdopendir(fd);
}

/* CLOCK_MONOTONIC stands still while the system is suspended. */
static int faulty_clock_gettime(clockid_t clock, struct timespec *time)
{
	if (!suspended_ns)
		return (int)syscall(SYS_clock_gettime, clock, time);
	int result = real_clock_gettime(clock, time);
	if (clock == CLOCK_MONOTONIC)
		*time = timespec_from_ns(time->tv_sec * NS_PER_S + time->tv_nsec - *suspended_ns);
	return result;
}

FAKE_FIXED(ssize_t, pread64, faulty_pread(fd, buffer, size, offset), int fd, void *buffer,
	   size_t size, int64_t offset)
FAKE_FIXED(ssize_t, write, faulty_writev(fd, &(struct iovec){ (void *)buffer, size }, 1), int fd,
	   const void *buffer, size_t size)
FAKE_FIXED(ssize_t, writev, faulty_writev(fd, pieces, count), int fd, const struct iovec *pieces,
	   int count)
FAKE_FIXED(DIR *, opendir, faulty_opendir(path), const char *path)
FAKE_FIXED(int, clock_gettime, faulty_clock_gettime(clock, time), clockid_t clock,
	   struct timespec *time)
