/*
 * Closes descriptors that an app had a hand in. Closing can block for as long as the app likes: it
 * may have sent a file of its own file system, or a socket that lingers. So a thread does it.
 */
#ifndef DAEMON_CLOSER_H
#define DAEMON_CLOSER_H

#include <stdbool.h>

/* Ignores a negative descriptor. */
void close_in_background(int fd);

/* Whether so many closes are under way that no more descriptors should be taken in. */
bool closer_is_behind(void);

#endif
