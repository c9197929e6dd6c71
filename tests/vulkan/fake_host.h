/* Stands in for the channel to the recorder, and for an allocator that can run out. */
#ifndef TESTS_VULKAN_FAKE_HOST_H
#define TESTS_VULKAN_FAKE_HOST_H

#include "probes/app/transport/protocol.h"

#define FAKE_MAX_RECORDS 8192

extern struct fake_host {
	bool is_recording;
	bool wants_passes;
	struct frame_record records[FAKE_MAX_RECORDS];
	size_t record_count;
	uint64_t open_streams;

	/* Counts down with each allocation, the driver's too. The one that reaches 0 fails. */
	int failing_allocation;
} fake_host;

bool fake_allocation_fails(void);

/* For the fakes' own memory. */
void *fake_allocate(size_t size);

#endif
