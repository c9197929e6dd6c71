/* The per-process counters of one source in one recording. */
#ifndef DAEMON_RECORDING_PROCESS_ROWS_H
#define DAEMON_RECORDING_PROCESS_ROWS_H

#include "daemon/encoder/encoder.h"
#include "daemon/sampler/record.h"

struct process_rows {
	struct encoder *encoder;
	struct array choices; /* struct counter_choice, which the caller adds */
	struct array rows;    /* struct row * */
};

void process_rows_add_record(struct process_rows *rows, const struct sampler_record *record,
			     bool restarts);

/* Nothing is known from this time until the next record. */
void process_rows_interrupt(struct process_rows *rows, int64_t time_ns);

/* With `are_gone`, the processes no longer have anything on the GPU. */
void process_rows_finish(struct process_rows *rows, int64_t time_ns, bool are_gone);

/* Whether a process has ended, as opposed to letting go of the GPU. */
bool process_has_exited(int32_t pid);

#endif
