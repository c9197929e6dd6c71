/* Takes frames from Android's compositor. Its polls block, so they run on a thread of their own. */
#ifndef DAEMON_FRAMES_DISPLAY_POLLER_H
#define DAEMON_FRAMES_DISPLAY_POLLER_H

#include "daemon/frames/listener.h"
#include "daemon/loop.h"

#define DISPLAY_IS_LATE "SurfaceFlinger did not answer in time"

struct display_poller;

/* NULL unless this is Android and its compositor answers this user. The rest accept NULL. */
struct display_poller *display_poller_create(struct loop *loop,
					     const struct frames_listener *listener, void *data);
void display_poller_destroy(struct display_poller *poller);

/* Polls for the frames of one package, of any with "", or not at all with NULL, as at first. */
void display_poller_follow(struct display_poller *poller, const char *package);

/* Asks for the frames until now. It is settled once they have been delivered. */
void display_poller_catch_up(struct display_poller *poller);
bool display_poller_is_settled(const struct display_poller *poller);

#endif
