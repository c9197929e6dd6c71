/* The file in which an Android app leaves its frames. Its content is not to be trusted. */
#ifndef DAEMON_FRAMES_FILE_H
#define DAEMON_FRAMES_FILE_H

#include <stdio.h>

#include "daemon/frames/listener.h"

/*
 * Calls the listener's `frame`, `dropped` and `refused`. Returns 0, also if the file is empty or
 * was cut short; -EBADMSG on reaching something that is no batch of frames; or -EIO.
 */
int frames_file_read(FILE *file, const struct frames_listener *listener, void *data);

#endif
