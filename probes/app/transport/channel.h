/*
 * The way to the recorder. Each layer or library in a process has a channel of its own. Any thread
 * may call, and no call waits for the recorder. Calls may change errno.
 */
#ifndef PROBES_APP_TRANSPORT_CHANNEL_H
#define PROBES_APP_TRANSPORT_CHANNEL_H

#include <stdbool.h>

#include "probes/app/transport/protocol.h"

/*
 * Returns 0 if nobody is recording, and else a ticket for what begins now. Tickets die in the
 * child of a fork, so that it does not repeat its parent's frames. A few times a second, this
 * makes system calls to look for the recorder. While there is none it otherwise takes no lock.
 * The time only paces that search, so it may be a coarse one.
 */
uint32_t channel_ticket(int64_t now_ns);

/* Announces GL frames of this origin, so that even the first frame is not counted twice. */
void channel_declare_gl_origin(enum frame_origin origin);

/* Whether a device that is made now should time its passes and dispatches. */
bool channel_wants_passes(void);

void channel_write(uint32_t ticket, const struct frame_record *record);

/* Lets the recorder see a frame that never ends. A time of 0 says that none is under way. */
void channel_set_unfinished(uint32_t ticket, uint16_t stream, int64_t since_ns);

/*
 * Returns the lowest free stream, so one that takes another's place goes on with its track in the
 * trace. When none is free it returns ALL_STREAMS, whose records count as dropped. The texts are
 * copied, and reach every recording that gets a record of the stream. A named timer's are NULL.
 */
uint16_t channel_open_stream(const char *renderer, const char *driver);
void channel_close_stream(uint16_t stream);

#endif
