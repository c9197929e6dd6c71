/* Preloaded as libc.so, this lets glibc load a library that was built for Android. */
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int *__errno(void) /* NOLINT(bugprone-reserved-identifier) */
{
	return &errno;
}

/* All of a fake phone's processes have one uid, but an app's tells which user runs it. */
uid_t getuid(void)
{
	const char *uid = getenv("APP_UID");
	return (uid_t)(uid ? strtol(uid, NULL, 10) : syscall(SYS_getuid));
}
