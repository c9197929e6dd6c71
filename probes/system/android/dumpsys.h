/* Asks one of Android's services to describe itself. */
#ifndef PROBES_SYSTEM_ANDROID_DUMPSYS_H
#define PROBES_SYSTEM_ANDROID_DUMPSYS_H

#include <stdbool.h>

#include "base/array.h"

#define DUMPSYS_MAX_BYTES ((size_t)1024 * 1024)
#define DUMPSYS_MAX_SECONDS 5

/* Whether this is Android, and its services answer this user: they do the shell and root. */
bool dumpsys_is_open(void);

/*
 * Replaces `text` with the output and a zero. Returns 0, -EFBIG or -ETIMEDOUT past the limits
 * above, or another negative errno. The last two arguments may be NULL, and no shell sees any.
 */
int dumpsys_run(struct array *text, const char *service, const char *option, const char *operand);

#endif
