/* Prints the parts of the daemon's replies that several verbs show. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "base/table.h"
#include "cli/verb.h"
#include "protos/control.pb-c.h"

/* Prints a table on stdout and finishes it. Returns the exit status. */
int output_table(struct table *table, enum output_format format);

/* The same for recordings, as `status` shows them. */
int output_recordings(Gputap__Recording *const *recordings, size_t count,
		      enum output_format format);

/* The same in answer to a request, which has failed if one of them has an error. */
int output_outcome(const Gputap__Reply *reply, const struct call *call);

/* "GPU 0: Radeon RX 580 (amdgpu, 0000:09:00.0)" */
void output_gpu_heading(const Gputap__Gpu *gpu, FILE *out);

/* Adds the cells uuid, driver_version and memory_bytes, which are empty for a NULL GPU. */
void output_add_gpu_facts(struct table *table, const Gputap__Gpu *gpu);

/* Says on stderr what a recording will lack. */
void output_obstacles(const Gputap__Inventory *inventory);

#endif
