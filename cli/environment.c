#include "cli/environment.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"

void environment_init(struct environment *environment)
{
	*environment = (struct environment){ 0 };
	for (char **variable = environ; *variable; variable++)
		array_add_pointer(&environment->variables, xstrdup(*variable));
	array_add_pointer(&environment->variables, NULL);
}

void environment_finish(struct environment *environment)
{
	array_for_each(char *, variable, &environment->variables)
		free(*variable);
	array_finish(&environment->variables);
}

void environment_set(struct environment *environment, const char *name, const char *value)
{
	char *setting = xasprintf("%s=%s", name, value), **place = environment->variables.data;
	while (*place && strncmp(*place, setting, strlen(name) + 1) != 0)
		place++;
	char *replaced = *place;
	*place = setting;
	if (!replaced)
		array_add_pointer(&environment->variables, NULL);
	free(replaced);
}
