/*
 * How records leave the process. Each product links one of transport_socket.c and
 * transport_file.c. Only the channel calls these, and it holds its lock.
 */
#ifndef PROBES_APP_TRANSPORT_TRANSPORT_H
#define PROBES_APP_TRANSPORT_TRANSPORT_H

#include <stdbool.h>

#include "probes/app/transport/protocol.h"

/* Finds a recorder, or notices that it has gone. Returns whether there is one. */
bool transport_maintain(uint32_t gl_origins);

bool transport_is_wanted(void);
bool transport_wants_passes(void);

/*
 * Makes room for `count` records that go together, or counts one as dropped and returns 0.
 * Otherwise it returns a number that changes when their reader may have missed the earlier ones.
 */
uint32_t transport_reserve(uint8_t kind, uint32_t count);
void transport_write(const struct frame_record *record);

void transport_set_unfinished(uint16_t stream, int64_t since_ns);
void transport_flush(void);

/* Lets go of the recorder without writing anything more. */
void transport_close(void);

#endif
