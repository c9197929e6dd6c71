/* What the kernel and Perfetto's own probes report: GPU frequency, GPU memory and processes. */
#ifndef METRICS_READER_SYSTEM_H
#define METRICS_READER_SYSTEM_H

#include "metrics/reader/reader.h"

void system_add_frequency(struct reader *reader, int64_t time_ns, uint64_t gpu_id,
			  uint64_t freq_khz, bool is_from_ftrace);

/* Returns false for a malformed GpuMemTotalEvent. */
bool system_add_memory(struct reader *reader, int64_t time_ns, struct bytes event,
		       bool is_from_ftrace);

struct sorted_event *system_add_process(struct reader *reader, enum sorted_event_kind kind,
					int64_t time_ns, uint64_t pid, struct bytes name);

/* These return false if the packet had to be left out. */
bool system_read_process_tree(struct reader *reader, const struct decoded_packet *packet);
bool system_read_sys_stats(struct reader *reader, const struct decoded_packet *packet);
bool system_read_memory(struct reader *reader, const struct decoded_packet *packet);
bool system_read_frequency(struct reader *reader, const struct decoded_packet *packet);

#endif
