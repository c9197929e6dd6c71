/* For code that runs inside an app, which must not see its symbols or its changes to errno. */
#ifndef PROBES_APP_TRANSPORT_GUEST_H
#define PROBES_APP_TRANSPORT_GUEST_H

#include <errno.h>

/* Everything else is hidden. */
#define EXPORT __attribute__((visibility("default")))

static inline void restore_errno(const int *saved)
{
	errno = *saved;
}

/* Puts errno back when the enclosing block is left. */
#define KEEP_ERRNO const int saved_errno __attribute__((cleanup(restore_errno), unused)) = errno

#endif
