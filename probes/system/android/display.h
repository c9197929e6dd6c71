/*
 * Apps' frames as they reach the screen, from the short history that SurfaceFlinger keeps of each
 * layer. A layer is a stream, and the layer of a surface that is made again continues it.
 */
#ifndef PROBES_SYSTEM_ANDROID_DISPLAY_H
#define PROBES_SYSTEM_ANDROID_DISPLAY_H

#include "base/array.h"
#include "base/frame.h"
#include "probes/sample.h"

enum display_event_kind {
	DISPLAY_FRAME,
	DISPLAY_GAP,     /* frames were missed before the next one */
	DISPLAY_OVERDUE, /* the game's layer is there, and has shown nothing since time_ns */
	DISPLAY_LEFT,    /* the process has no layer any more */
};

struct display_event {
	enum display_event_kind kind;
	int32_t pid; /* 0 if it is not known */
	char package[PROCESS_NAME_MAX + 1];
	uint32_t stream;
	bool is_secondary;
	int64_t time_ns;     /* on the trace clock */
	int64_t interval_ns; /* or FRAME_UNKNOWN */
};

struct display_platform {
	int (*dumpsys)(struct array *text, const char *service, const char *option,
		       const char *operand);
	int64_t (*now_ns)(void); /* on CLOCK_MONOTONIC, as SurfaceFlinger's times are */
};

extern const struct display_platform display_android;

struct display {
	char package[PROCESS_NAME_MAX + 1]; /* the only one to look at, or empty */
	struct array events;                /* struct display_event, of the latest poll */
	int64_t period_ns;                  /* from the start of that poll to the next one */

	const struct display_platform *platform; /* the rest is private */
	struct array layers;
	struct array text;
	int64_t start_ns;
	int64_t offset_ns; /* from CLOCK_MONOTONIC to the trace clock */
	int64_t next_search_ns;
	uint32_t last_stream;
	uint32_t main_stream;
	size_t main_lead;
	bool has_bad_answer;
};

/* Earlier frames are left out. */
void display_init(struct display *display, const struct display_platform *platform,
		  const char *package);
void display_finish(struct display *display);

/* Blocks. Returns 0, or a negative errno with the events so far. */
int display_poll(struct display *display);

#endif
