/* One reading of a source. The sampler owns it and clears it before each read. */
#ifndef PROBES_SAMPLE_H
#define PROBES_SAMPLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SAMPLE_MAX_PROCESSES 512
#define PROCESS_NAME_MAX 120

/* All ones means missing: NaN as a level, and READING_MISSING as a total. */
union reading {
	double level;
	uint64_t total;
};

#define READING_MISSING UINT64_MAX

struct sample_row {
	int32_t pid;
	char name[PROCESS_NAME_MAX + 4];
	union reading values[];
};

struct sample {
	union reading *values; /* the device's, by input index; each starts out missing */
	int64_t time_ns;       /* on the trace clock; leave it 0 unless the device has timestamps */
	const char *gap_reason; /* why values are missing, if it is known; a string constant */
	bool restarted;         /* the totals do not continue from the previous sample */
	bool gpu_was_reset;     /* the driver says so; implies restarted */
	bool has_more;          /* read again at once: more samples are queued */

	size_t value_count;
	unsigned char *rows;
	size_t row_count;
};

static inline size_t sample_row_size(size_t value_count)
{
	return sizeof(struct sample_row) + value_count * sizeof(union reading);
}

/*
 * Returns the values of one more process, all missing, or NULL past SAMPLE_MAX_PROCESSES. A sample
 * lists every process that uses the GPU, each once; one that is no longer listed has let go of it.
 */
union reading *sample_add_process(struct sample *sample, int32_t pid, const char *name);

/* The values of a process that is listed already, or NULL. */
union reading *sample_find_process(const struct sample *sample, int32_t pid);

#endif
