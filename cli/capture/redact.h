/* What a capture may hold of each file, so that it names no host, user, process or device. */
#ifndef CLI_CAPTURE_REDACT_H
#define CLI_CAPTURE_REDACT_H

#include <stdbool.h>

#include "base/array.h"

enum redaction {
	REDACT_ALL,     /* the capture does not mention the path */
	REDACT_CONTENT, /* the file is there, and empty */
	REDACT_SOME,    /* see redact_content */
};

enum redaction redaction_for(const char *path);

/* Rewrites the bytes of a REDACT_SOME file. False if they show that it is to be left out. */
bool redact_content(const char *path, struct array *content);

/* Turns each UUID's digits to zeros. */
void redact_uuids(char *text, size_t length);

#endif
