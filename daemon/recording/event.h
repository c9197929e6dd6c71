/* Something that happened, or that is so. protos/vocabulary.h lists the categories and notes. */
#ifndef DAEMON_RECORDING_EVENT_H
#define DAEMON_RECORDING_EVENT_H

#include "base/frame.h"

#define MAX_ANNOTATIONS 12
#define NO_NUMBER FRAME_UNKNOWN /* so what a frame lacks is left out */

/* Text if there is any, else the number. One with neither (NULL and NO_NUMBER) is left out. */
struct event_note {
	const char *name;
	const char *text;
	int64_t number;
};

#define TEXT_NOTE(name, value) \
	{ \
		name, value, NO_NUMBER \
	}
#define NUMBER_NOTE(name, value) \
	{ \
		name, NULL, value \
	}
#define FLAG_NOTE(name, is_set) \
	{ \
		name, NULL, (is_set) ? 1 : NO_NUMBER \
	}

struct recording_event {
	const char *category;
	const char *name;
	struct event_note annotations[MAX_ANNOTATIONS];
};

#endif
