/* The clocks of a system trace's CPUs and their caps, by cluster, named as gputap's own are. */
#ifndef METRICS_READER_CPU_CLOCKS_H
#define METRICS_READER_CPU_CLOCKS_H

#include "metrics/reader/reader.h"

struct cpu_clock_reader *cpu_clocks_create(void);
void cpu_clocks_destroy(struct cpu_clock_reader *clocks);

/* A clock of 0 means that the CPU is offline. */
void cpu_clocks_add(struct reader *reader, uint64_t cpu, uint64_t freq_khz, int64_t time_ns,
		    bool is_from_ftrace);
void cpu_clocks_read_limits(struct reader *reader, const struct wire_record *limits,
			    int64_t time_ns);

/* These return false if the event or packet had to be left out. */
bool cpu_clocks_read_frequency(struct reader *reader, struct bytes event, int64_t time_ns);
bool cpu_clocks_read_generic(struct reader *reader, const struct decoded_packet *packet);
bool cpu_clocks_read_info(struct reader *reader, const struct decoded_packet *packet);

/* Call it when the whole file is read, before its events are replayed. */
void cpu_clocks_find_clusters(struct reader *reader);

#endif
