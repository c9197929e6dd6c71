/* What the kernel and Perfetto's own probes report: frequency, memory and processes. */
#ifndef METRICS_READER_SYSTEM_H
#define METRICS_READER_SYSTEM_H

#include "metrics/reader/reader.h"

struct system_reader *system_create(void);
void system_destroy(struct system_reader *system);

/* These return false if the packet had to be left out. */
bool system_read_ftrace(struct reader *reader, const struct decoded_packet *packet,
			int64_t time_ns);
bool system_read_ftrace_stats(struct reader *reader, const struct decoded_packet *packet,
			      int64_t time_ns);
bool system_read_service_event(struct reader *reader, const struct decoded_packet *packet,
			       int64_t time_ns);
bool system_read_process_tree(struct reader *reader, const struct decoded_packet *packet,
			      int64_t time_ns);
bool system_read_sys_stats(struct reader *reader, const struct decoded_packet *packet,
			   int64_t time_ns);
bool system_read_memory(struct reader *reader, const struct decoded_packet *packet,
			int64_t time_ns);
bool system_read_frequency(struct reader *reader, const struct decoded_packet *packet,
			   int64_t time_ns);

/* The rest are for when the whole file is read. This one adds ftrace to the trace's bounds. */
void system_note_bounds(struct reader *reader);

/* Perfetto drops ftrace events from before tracing started, or before every CPU has data. */
int64_t system_ftrace_start_ns(const struct system_reader *system);

/* Whether power/gpu_frequency ever gave 0. */
bool system_saw_clock_stop(const struct system_reader *system);

/* Whether ftrace had shown a thread of that id by then. */
bool system_saw_thread(const struct system_reader *system, int32_t tid, int64_t time_ns);

#endif
