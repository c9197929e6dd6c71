/* A source made of small text files that each hold a number, as sysfs has them. */
#ifndef PROBES_LINUX_FILE_SOURCE_H
#define PROBES_LINUX_FILE_SOURCE_H

#include "probes/gpu.h"
#include "probes/source.h"

/* What becomes of several files that are added under one name. */
enum file_choice {
	FILE_FIRST_READABLE, /* the later ones are passed over */
	FILE_FIRST_ALIVE,    /* the first that gives a reading is kept from then on */
	FILE_HIGHEST,        /* all are read, and those without a reading are left out */
};

struct file_input {
	const char *name; /* in formulas */
	const char *path; /* inside the folder */
	enum input_kind kind;
	bool signals_work;
	/* Optional, for anything but a bare integer. False means that there is no reading. */
	bool (*parse)(const char *text, int64_t *value);
	enum file_choice choice;
};

struct source *file_source_create(struct gpu *gpu, const char *name, enum source_power power);

/*
 * Adds the files that can be read, and returns how many. It tries each once, unless that would
 * wake the GPU. A file that is absent is passed over, one that fails for good becomes an obstacle,
 * and one that is only busy is kept. Of files with one name, list the better first. Inputs that are
 * listed together with one path share a read, so that a ratio of them is of one moment.
 */
size_t file_source_add(struct source *source, const char *folder, const struct file_input *inputs,
		       size_t count);

#endif
