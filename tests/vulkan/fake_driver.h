/*
 * A Vulkan driver whose GPU runs only when a test says so, on a clock of the test's choice. It
 * aborts where a real one would hang or misbehave: on a wait, a query that is written twice or
 * copied unwritten, or a feature that was not enabled.
 */
#ifndef TESTS_VULKAN_FAKE_DRIVER_H
#define TESTS_VULKAN_FAKE_DRIVER_H

#include <stdatomic.h>
#include <stdbool.h>

#include "probes/app/vulkan/functions.h"

/* Each has one queue, whose index in fake_run is the family's. */
enum fake_family {
	FAKE_GRAPHICS,
	FAKE_COMPUTE,
	FAKE_TRANSFER,
	FAKE_FAMILY_COUNT,
};

extern struct fake_driver {
	/* Set before the device is made. */
	float tick_ns;
	uint32_t stamp_bits[FAKE_FAMILY_COUNT];
	bool can_calibrate;
	bool refuses_extensions;

	/* The clock reads `ticks_at_epoch` at `epoch_ns`. */
	int64_t epoch_ns;
	uint64_t ticks_at_epoch;

	VkResult submit_result;
	bool is_lost;
	bool withholds_results;
	bool runs_at_once;

	atomic_int live_objects; /* but for command buffers */
	atomic_int submitted_buffers;
	bool has_statistics;
	_Atomic(const void *) last_chain;
} fake_driver;

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL fake_instance_function(VkInstance instance,
								const char *name);
VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL fake_device_function(VkDevice device, const char *name);

VkPhysicalDevice fake_physical_device(void);

/*
 * Runs the queue's oldest call with work in it, as if from `begin_ns`, and signals the fences up to
 * the next. vkCmdDispatch(X, 1, 1) takes X microseconds. Returns at the end of that work.
 */
void fake_run(enum fake_family family, int64_t begin_ns);

#endif
