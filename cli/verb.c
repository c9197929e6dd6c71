#include "cli/verb.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"

const struct verb_option format_options[] = {
	{ "format", 0, "FORMAT", "text (the default), json or csv" },
	{ 0 },
};

const char *call_option(const struct call *call, const char *name)
{
	const char *value = NULL;
	array_for_each(const struct given_option, option, &call->options) {
		if (strcmp(option->name, name) == 0)
			value = option->value;
	}
	return value;
}

int call_mistake(const struct call *call, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *mistake = xvasprintf(format, arguments);
	va_end(arguments);
	log_error("%s", mistake);
	free(mistake);
	fprintf(stderr, "Try `gputap %s%s--help`.\n", call->verb ? call->verb->name : "",
		call->verb ? " " : "");
	return EXIT_USAGE;
}

int call_fail(const struct call *call, const struct problem *problem)
{
	if (problem->is_mistake)
		return call_mistake(call, "%s", problem->text);
	log_error("%s", problem->text);
	return EXIT_FAILURE;
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}
