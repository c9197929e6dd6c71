/*
 * The two ways in which Arm's driver hands out counters. With both we ask for each dump, so that it
 * falls on our tick, or at short periods let the driver's timer queue them. While that queue is
 * full the counts go into a later dump. A dump leaves a sleeping GPU asleep, and does not disturb
 * other readers. Starting a reader does: the driver stops and restarts the hardware's counting for
 * all of them, and no dump shows the loss. So one reader counts everything, and outlasts any change
 * of inputs.
 */
#ifndef PROBES_MALI_KBASE_READER_H
#define PROBES_MALI_KBASE_READER_H

#include "probes/mali/dump.h"
#include "probes/mali/kbase_device.h"

struct kbase_reader {
	struct mali_hardware hardware;
	int64_t timer_ns; /* the period of the driver's timer, or 0 if we ask for each dump */
	int fd;
	const unsigned char *mapping;
	size_t mapping_size;
	size_t item_size; /* in the lists of kinstr_prfcnt */
	bool has_cycles;  /* in the buffers of vinstr */
	bool is_in_batch; /* the latest read gave a queued dump */
	struct mali_totals totals;
};

/* Failures are negative errno values. */
struct kbase_interface {
	int (*get_block_sizes)(const struct kbase_device *device, struct mali_hardware *hardware);
	/*
	 * Starts every counter and the timer, and sets fd and the sizes. The caller maps the fd,
	 * and closes it even on failure. -EMSGSIZE means that dumps are not of the size that the
	 * hardware implies.
	 */
	int (*start)(struct kbase_reader *reader, const struct kbase_device *device);
	/* Reads one dump, or returns SOURCE_NO_SAMPLE if the timer's queue is empty. */
	int (*read)(struct kbase_reader *reader, const struct source_request *request,
		    struct sample *sample);
};

extern const struct kbase_interface kbase_vinstr;
extern const struct kbase_interface kbase_kinstr_prfcnt;

/* Follows the list at `offset` in the mapping. False if any of it lies outside. */
bool kinstr_parse_sample(struct mali_dump *dump, const struct kbase_reader *reader,
			 uint64_t offset);

#endif
