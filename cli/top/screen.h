/* The terminal, while `top` fills it. This is the only file that knows ncurses. */
#ifndef CLI_TOP_SCREEN_H
#define CLI_TOP_SCREEN_H

#include "cli/top/lines.h"

enum top_key {
	TOP_KEY_NONE, /* no more are waiting */
	TOP_KEY_OTHER,
	TOP_KEY_QUIT,
	TOP_KEY_RECORD,
	TOP_KEY_COUNTERS,
	TOP_KEY_SORT,
	TOP_KEY_UP,
	TOP_KEY_DOWN,
	TOP_KEY_PAGE_UP,
	TOP_KEY_PAGE_DOWN,
};

/* Returns whether there is a terminal. It sets the locale, so call it before any thread starts. */
bool screen_prepare(void);

/* Returns false, having done nothing, if the terminal cannot move its cursor. */
bool screen_open(void);

/* Puts the terminal back, and prints what was written to stderr meanwhile. */
void screen_close(void);

/* The latest line of that, or "". */
void screen_latest_message(char *text, size_t size);

/* Never waits. A new size comes as TOP_KEY_OTHER, and the terminal's loss as TOP_KEY_QUIT. */
enum top_key screen_take_key(void);

/* What lies between the two bars. */
size_t screen_width(void);
size_t screen_height(void);

/* Shows the lines from `first` on, between a bar at the top and one at the bottom. */
void screen_draw(const char *top_bar, const struct array *lines, size_t first,
		 const char *bottom_bar);

#endif
