/* The thread that ends a stream's frames, and the CPU time that it spends from one to the next. */
#ifndef PROBES_APP_TRANSPORT_DRAWING_THREAD_H
#define PROBES_APP_TRANSPORT_DRAWING_THREAD_H

#include "probes/app/transport/protocol.h"

/* One for each stream. All zeros makes the next frame's CPU time unknown. */
struct drawing_thread {
	int32_t tid;
	int64_t cpu_ns;
};

/* The caller's id, with no system call after the first. */
int32_t drawing_thread_id(void);

/*
 * Sets the tid and thread_cpu_ns of a frame that the caller ends now, and whose interval_ns is
 * set. This makes one system call.
 */
void drawing_thread_end_frame(struct drawing_thread *thread, struct frame_record *record);

#endif
