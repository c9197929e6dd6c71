/* The counters that one source has for processes, or those for threads, in one recording. */
#ifndef DAEMON_RECORDING_PROCESS_ROWS_H
#define DAEMON_RECORDING_PROCESS_ROWS_H

#include "daemon/recording/consumer.h"
#include "daemon/recording/processes.h"
#include "daemon/sampler/record.h"

/* The caller sets the first three, and adds the choices. */
struct process_rows {
	struct consumer *consumer;
	struct recording_processes *processes;
	bool are_threads;
	struct array choices; /* struct counter_choice */
	struct array rows;    /* struct metered_row * */
};

void process_rows_add_record(struct process_rows *rows, const struct sampler_record *record,
			     bool restarts);

/* As meter_bank and meter_rebase, for each row. `before` may be NULL. */
void process_rows_rejoin(struct process_rows *rows, const struct sampler_record *before,
			 const struct sampler_record *after);

/* Nothing is known from this time until the next record. */
void process_rows_interrupt(struct process_rows *rows, int64_t time_ns);

/* With `are_gone`, the processes no longer have anything on the GPU. */
void process_rows_finish(struct process_rows *rows, int64_t time_ns, bool are_gone);

#endif
