/* Runs the adb program. */
#ifndef CLI_ADB_TOOL_H
#define CLI_ADB_TOOL_H

#include "base/array.h"
#include "base/problem.h"

/*
 * `serial` may be NULL, and `arguments` ends with NULL. False unless adb exits with 0. What it
 * prints replaces `output`, and a zero follows that, outside its size.
 */
bool adb_run(struct array *output, const char *serial, const char *const *arguments,
	     struct problem *problem);

#endif
