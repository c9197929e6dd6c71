/*
 * The live table: a consumer that keeps the latest values of GPUs and processes, and what has added
 * up since it began. Its memory grows with what is there now, so it can run for months.
 */
#ifndef DAEMON_LIVE_TABLE_H
#define DAEMON_LIVE_TABLE_H

#include "base/pool.h"
#include "daemon/recording/consumer.h"
#include "daemon/recording/selection.h"
#include "protos/control.pb-c.h"

/* For a recording of the kind RECORDING_LIVE, which then owns it. */
struct consumer *live_table_create(void);

/* Adds the counters of errors and resets, of the GPUs that have any. */
void live_table_choose_errors(struct counter_selection *selection);

/*
 * Gives what the engine had drained by now. The result is in the pool, and borrows the table's
 * strings until the loop next runs. Frame rates are those since the call before, so a table has one
 * reader.
 */
Gputap__Reading *live_table_read(struct consumer *consumer, struct pool *pool);

#endif
