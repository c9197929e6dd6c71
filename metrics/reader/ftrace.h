/* The kernel's events, in bundles for each CPU. */
#ifndef METRICS_READER_FTRACE_H
#define METRICS_READER_FTRACE_H

#include "metrics/reader/reader.h"

struct ftrace_reader *ftrace_create(void);
void ftrace_destroy(struct ftrace_reader *ftrace);

/* These return false if the packet had to be left out. */
bool ftrace_read_bundle(struct reader *reader, const struct decoded_packet *packet);
bool ftrace_read_stats(struct reader *reader, const struct decoded_packet *packet);
bool ftrace_read_service_event(struct reader *reader, const struct decoded_packet *packet);

/* The rest are for when the whole file is read. This one adds ftrace to the trace's bounds. */
void ftrace_note_bounds(struct reader *reader);

/* Perfetto drops ftrace events from before tracing started, or before every CPU has data. */
int64_t ftrace_start_ns(const struct ftrace_reader *ftrace);

/* Whether power/gpu_frequency ever gave 0. */
bool ftrace_saw_clock_stop(const struct ftrace_reader *ftrace);

/* Whether it had shown a thread of that id by then. */
bool ftrace_saw_thread(const struct ftrace_reader *ftrace, int32_t tid, int64_t time_ns);

#endif
