/*
 * The part of Android's C library that the layers and gputap-load use, as of API 29. In their
 * Android build it stands for every libc header. No compiler checks it against bionic, so keep it
 * small, and prefer calls that take no structure. packaging/layers.mk reads the function names from
 * the lines that begin with "extern".
 */
#ifndef PROBES_APP_BIONIC_H
#define PROBES_APP_BIONIC_H

#include <stddef.h>
#include <stdint.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */

extern int *__errno(void);
#define errno (*__errno())

extern void *malloc(size_t size);
extern void *calloc(size_t count, size_t size);
extern void *realloc(void *memory, size_t size);
extern void free(void *memory);
extern char *getenv(const char *name);
extern long strtol(const char *text, char **end, int base);

extern int memcmp(const void *a, const void *b, size_t size);
extern void *memcpy(void *to, const void *from, size_t size);
extern void *memmove(void *to, const void *from, size_t size);
extern void *memset(void *to, int byte, size_t size);
extern int strcmp(const char *a, const char *b);
extern int strncmp(const char *a, const char *b, size_t size);
extern size_t strcspn(const char *text, const char *stops);
extern size_t strlen(const char *text);
extern size_t strnlen(const char *text, size_t size);
extern char *strrchr(const char *text, int letter);
extern char *strstr(const char *text, const char *part);

typedef struct __sFILE FILE;
extern int snprintf(char *text, size_t size, const char *format, ...);
extern int dprintf(int fd, const char *format, ...);

/* Some open flags differ between architectures. These do not. */
#define O_RDONLY 0
#define O_WRONLY 01
#define O_APPEND 02000
#define O_NONBLOCK 04000
#define O_CLOEXEC 02000000
#define F_OK 0
#define W_OK 2
#define SEEK_CUR 1
#define SEEK_END 2
#define PATH_MAX 4096
#define STDOUT_FILENO 1
#define STDERR_FILENO 2

typedef intptr_t ssize_t;
typedef int64_t off_t;
#define lseek lseek64
#define ftruncate ftruncate64
extern int open(const char *path, int flags, ...);
extern int close(int fd);
extern int access(const char *path, int mode);
extern ssize_t read(int fd, void *data, size_t size);
extern ssize_t write(int fd, const void *data, size_t size);
extern off_t lseek64(int fd, off_t offset, int whence);
extern int ftruncate64(int fd, off_t size);

extern int getpid(void);
extern int gettid(void);
extern unsigned getuid(void);

#define CLOCK_THREAD_CPUTIME_ID 3
#define CLOCK_BOOTTIME 7
typedef int clockid_t;
typedef long time_t;
struct timespec {
	time_t tv_sec;
	long tv_nsec;
};
extern int clock_gettime(clockid_t clock, struct timespec *time);
extern int nanosleep(const struct timespec *duration, struct timespec *left);

#define RUSAGE_THREAD 1
struct rusage {
	long unread[16]; /* two struct timeval, and twelve counts */
	long ru_nvcsw, ru_nivcsw;
};
extern int getrusage(int who, struct rusage *usage);

/* bionic's takes 40 bytes or 4. The rest is room for glibc's, on which the tests run the layers. */
typedef struct {
	int64_t opaque[6];
} pthread_mutex_t;
#define PTHREAD_MUTEX_INITIALIZER \
	{ \
		{ \
			0 \
		} \
	}
extern int pthread_mutex_init(pthread_mutex_t *mutex, const void *attributes);
extern int pthread_mutex_destroy(pthread_mutex_t *mutex);
extern int pthread_mutex_lock(pthread_mutex_t *mutex);
extern int pthread_mutex_trylock(pthread_mutex_t *mutex);
extern int pthread_mutex_unlock(pthread_mutex_t *mutex);

typedef int pthread_key_t;
extern int pthread_key_create(pthread_key_t *key, void (*destructor)(void *));
extern int pthread_setspecific(pthread_key_t key, const void *value);

/*
 * The NDK has atexit and pthread_atfork in a start-up file, where they name their library so that
 * unloading it removes the handlers. The layers are never unloaded, and name none.
 */
typedef void bionic_handler(void);
extern int __cxa_atexit(bionic_handler *handler, void *argument, void *library);
extern int __register_atfork(bionic_handler *before, bionic_handler *in_parent,
			     bionic_handler *in_child, void *library);
#define atexit(handler) __cxa_atexit(handler, NULL, NULL)
#define pthread_atfork(before, in_parent, in_child) \
	__register_atfork(before, in_parent, in_child, NULL)

/* Runs a program, and exits with its status. */
extern void __libc_init(void *stack, void *unused, int (*run)(int, char **), const void *arrays);

/* The compiler calls this for thread-local variables, except on arm64. */
extern void *__tls_get_addr(void *index);

/* armv7's division helpers call this for a divisor of 0. */
extern int raise(int signal);

/* NOLINTEND(bugprone-reserved-identifier) */

#endif
