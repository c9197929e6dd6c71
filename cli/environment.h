/*
 * The environment of a program that we start. It is a copy, because setenv frees memory that getenv
 * may be reading on another thread, and libc and the drivers' libraries call getenv on the
 * engine's.
 */
#ifndef CLI_ENVIRONMENT_H
#define CLI_ENVIRONMENT_H

#include "base/array.h"

struct environment {
	struct array variables; /* char *, each NAME=VALUE, with NULL last */
};

/* Starts as this process's own. */
void environment_init(struct environment *environment);
void environment_finish(struct environment *environment);

void environment_set(struct environment *environment, const char *name, const char *value);

#endif
