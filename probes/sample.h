/* One reading of a source. The sampler owns it and clears it before each read. */
#ifndef PROBES_SAMPLE_H
#define PROBES_SAMPLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SOURCE_MAX_INPUTS 768
#define SAMPLE_MAX_PROCESSES 512 /* and threads, together */
#define PROCESS_NAME_MAX 120
#define THREAD_NAME_MAX 15

/* All ones means missing: NaN as a level, and READING_MISSING as a total. */
union reading {
	double level;
	uint64_t total;
};

#define READING_MISSING UINT64_MAX

struct sample_row {
	int32_t pid;
	int32_t tid; /* 0 for a whole process */
	char name[PROCESS_NAME_MAX + 1];
	char thread_name[THREAD_NAME_MAX + 1];
	union reading values[];
};

struct sample {
	union reading *values; /* the device's, by input index; each starts out missing */
	int64_t time_ns;       /* on the trace clock; leave it 0 unless the device has timestamps */
	const char *gap_reason; /* why values are missing, if it is known; a string constant */
	bool restarted;         /* the totals do not continue from the previous sample */
	bool gpu_was_reset;     /* the driver says so; implies restarted */
	bool has_more;          /* read again at once: more samples are queued */

	bool is_extra;    /* for the probe to read: a recording starts or stops at this moment */
	int64_t begun_ns; /* also to read: the time just before this read */
	size_t value_count;
	unsigned char *rows;
	size_t row_count;
	bool has_restarted_inputs;
	uint8_t restarted_inputs[SOURCE_MAX_INPUTS / 8]; /* valid only with the flag */
};

/*
 * This total has a good value, but does not continue from the previous sample. Only the counters
 * that use it lose the interval. Give a gap_reason too.
 */
void sample_restart_input(struct sample *sample, unsigned index);

static inline size_t sample_row_size(size_t value_count)
{
	return sizeof(struct sample_row) + value_count * sizeof(union reading);
}

/*
 * Returns the values of one more process, all missing, or NULL past SAMPLE_MAX_PROCESSES. A sample
 * lists every process that uses the GPU, each once; one that is no longer listed has let go of it.
 */
union reading *sample_add_process(struct sample *sample, int32_t pid, const char *name);

/* The same for a thread, whose row serves the counters with COUNTER_PER_THREAD. */
union reading *sample_add_thread(struct sample *sample, int32_t pid, const char *name, int32_t tid,
				 const char *thread_name);

/* The values of a process that is listed already, or NULL. */
union reading *sample_find_process(const struct sample *sample, int32_t pid);

#endif
