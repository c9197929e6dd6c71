/* The processes of a live table. Each stays while a source lists it or it sends frames. */
#ifndef DAEMON_LIVE_PROCESSES_H
#define DAEMON_LIVE_PROCESSES_H

#include "base/pool.h"
#include "daemon/recording/consumer.h"
#include "protos/control.pb-c.h"

/* All zeros is empty. */
struct live_processes {
	struct array list;    /* struct live_process *, by pid */
	uint64_t past_frames; /* these two are of the apps that have left */
	uint64_t past_hitches;
};

void live_processes_finish(struct live_processes *processes);

/* These four do what the consumer's calls of the same names ask for. */
void live_processes_take_row(struct live_processes *processes, struct consumer_row *row);
void live_processes_end_row(struct live_processes *processes, struct consumer_row *row);
void live_processes_take_frame(struct live_processes *processes, const struct frame *frame);
void live_processes_end_frames(struct live_processes *processes, int32_t pid);

/* Fills in the reading's processes, frames and hitches. */
void live_processes_read(struct live_processes *processes, Gputap__Reading *reading,
			 struct pool *pool);

#endif
