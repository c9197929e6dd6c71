/*
 * Closes descriptors that an app had a hand in. Closing can block for as long as the app likes: it
 * may have sent a file of its own file system, or a socket that lingers. So a thread does it.
 */
#ifndef DAEMON_BACKGROUND_CLOSE_H
#define DAEMON_BACKGROUND_CLOSE_H

#include <stdbool.h>

#include "daemon/loop.h"

/* Ignores a negative descriptor. */
void close_in_background(int fd);

/* Destroys the watch, which may be NULL. */
void close_watch_in_background(struct loop_watch *watch);

/* Whether so many closes are under way that no more descriptors should be taken in. */
bool background_close_is_behind(void);

#endif
