/* The files that come with gputap: beside it in a build, and in ../lib/gputap once installed. */
#ifndef CLI_INSTALLED_H
#define CLI_INSTALLED_H

/* Returns the absolute path of one, to be freed, or NULL. */
char *find_installed(const char *name);

#endif
