/* Preloaded as libc.so, this lets glibc load a library or program that was built for Android. */
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int *__errno(void) /* NOLINT(bugprone-reserved-identifier) */
{
	return &errno;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
void __libc_init(long *stack, void *unused, int (*run)(int, char **), const void *arrays)
{
	(void)unused, (void)arrays;
	exit(run((int)stack[0], (char **)&stack[1]));
}

/* All of a fake phone's processes have one uid, but an app's tells which user runs it. */
uid_t getuid(void)
{
	const char *uid = getenv("APP_UID");
	return (uid_t)(uid ? strtol(uid, NULL, 10) : syscall(SYS_getuid));
}
