/* A thread that reads some feeds on the ticks of one timer, into a ring of its own. */
#ifndef DAEMON_SAMPLER_LANE_H
#define DAEMON_SAMPLER_LANE_H

#include "base/array.h"
#include "daemon/sampler/record.h"

struct lane;

typedef void (*record_handler)(void *data, const struct record *record);

/*
 * `feeds` holds struct feed *, whose periods are multiples of `period_ns`. Returns NULL and sets
 * errno if there can be no thread or timer.
 */
struct lane *lane_create(const struct array *feeds, int64_t period_ns, int64_t buffer_ns);

/* Asks the thread to end, without waiting for it. */
void lane_retire(struct lane *lane, bool reads_once_more);
bool lane_has_ended(const struct lane *lane);

/* Whether it was asked to end, has yet to, and is not known to hang. */
bool lane_is_ending(const struct lane *lane);

/* Only once it has ended. */
void lane_destroy(struct lane *lane);

void lane_drain(struct lane *lane, record_handler handler, void *data);

#endif
