/*
 * How records leave the process. Each product links one of transport_socket.c and
 * transport_file.c. Only the channel calls these, and it holds its lock.
 */
#ifndef PROBES_APP_TRANSPORT_TRANSPORT_H
#define PROBES_APP_TRANSPORT_TRANSPORT_H

#include <stdbool.h>

#include "probes/app/transport/protocol.h"

/* Finds a recorder, or notices that it has gone. Called a few times a second. */
void transport_maintain(void);

bool transport_is_wanted(void);
void transport_write(const struct frame_record *record);
void transport_set_unfinished(uint32_t stream, int64_t since_ns);
void transport_flush(void);

/* Lets go of the recorder without writing anything more. */
void transport_close(void);

#endif
