/* A file that readers only ever see whole. A thread of its own waits for the disk. */
#ifndef DAEMON_PROMETHEUS_TEXTFILE_H
#define DAEMON_PROMETHEUS_TEXTFILE_H

#include <stddef.h>

#include "daemon/loop.h"

struct textfile;

/* Returns 0 or a negative errno. */
int textfile_create(struct textfile **created, struct loop *loop, const char *path);

/* Removes the file, since its values would pass for current ones. Runs the loop meanwhile. */
void textfile_destroy(struct textfile *file);

/* Takes the text, and drops it if the disk is still busy with the one before. */
void textfile_replace(struct textfile *file, char *text, size_t size);

/* Why the file is missing or out of date, or "". The text lasts as long as the textfile. */
const char *textfile_error(struct textfile *file);

#endif
