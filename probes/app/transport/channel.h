/* The process's one way to the recorder. Any thread may call, and no call waits for it. */
#ifndef PROBES_APP_TRANSPORT_CHANNEL_H
#define PROBES_APP_TRANSPORT_CHANNEL_H

#include <stdbool.h>

#include "probes/app/transport/protocol.h"

/*
 * Returns 0 if nobody is recording, and else a ticket for what begins now. Tickets die in the
 * child of a fork, so that it does not repeat its parent's frames. A few times a second, this
 * makes system calls to look for the recorder.
 */
uint32_t channel_ticket(int64_t now_ns);

void channel_write(uint32_t ticket, const struct frame_record *record);

/* Lets the recorder see a frame that never ends. Does nothing for a stream of passes. */
void channel_set_unfinished(uint32_t ticket, uint32_t stream, int64_t since_ns);

/* When none is free this returns ALL_STREAMS, whose records the recorder counts as dropped. */
uint32_t channel_open_stream(bool is_for_passes);
void channel_close_stream(uint32_t stream);

#endif
