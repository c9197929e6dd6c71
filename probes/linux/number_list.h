/* The entries of an open folder that are named by a number. Unlike readdir, it never allocates. */
#ifndef PROBES_LINUX_NUMBER_LIST_H
#define PROBES_LINUX_NUMBER_LIST_H

#include <stddef.h>
#include <stdint.h>

struct number_list {
	const char *name; /* of the last one returned */
	int folder;
	size_t offset;
	size_t size;
	_Alignas(8) char entries[8192];
};

void number_list_init(struct number_list *list, int folder);

/* Returns -1 at the end. */
int32_t number_list_next(struct number_list *list);

#endif
