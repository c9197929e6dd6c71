#include "base/problem.h"

#include <stdio.h>

bool problem_set(struct problem *problem, bool is_mistake, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(problem->text, sizeof(problem->text), format, arguments);
	va_end(arguments);
	problem->is_mistake = is_mistake;
	return false;
}
