/* Runs the adb program. */
#ifndef CLI_ADB_TOOL_H
#define CLI_ADB_TOOL_H

#include "base/array.h"
#include "base/problem.h"

struct adb_tool {
	struct array output; /* of the latest run; a zero follows it, outside its size */
};

/* `serial` may be NULL, and `arguments` ends with NULL. False unless adb exits with 0. */
bool adb_tool_run(struct adb_tool *tool, const char *serial, const char *const *arguments,
		  struct problem *problem);

/* The output without the white space around it, until the next run. */
char *adb_tool_text(struct adb_tool *tool);

#endif
