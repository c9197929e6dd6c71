/* What keeps a program from loading a library of ours. */
#ifndef CLI_EXECUTABLE_H
#define CLI_EXECUTABLE_H

enum executable_kind {
	EXECUTABLE_ORDINARY, /* also a script, and a file that cannot be read */
	EXECUTABLE_STATIC,
	EXECUTABLE_32_BIT, /* while gputap is not */
	EXECUTABLE_FOREIGN,
	EXECUTABLE_SETS_ID,
};

/* A name without a slash is looked up in PATH. */
enum executable_kind executable_classify(const char *program);

#endif
