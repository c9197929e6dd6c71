/*
 * A device's frames. Work counts towards the device's next present, and a frame is written once
 * all its work has been timed. The caller holds the device's lock.
 */
#ifndef PROBES_APP_VULKAN_FRAMES_H
#define PROBES_APP_VULKAN_FRAMES_H

#include "probes/app/transport/stream.h"
#include "probes/app/vulkan/device.h"
#include "probes/app/vulkan/spans.h"

/* A frame that this many others have followed is written without its GPU time. */
#define VULKAN_MAX_PENDING_FRAMES 32
#define VULKAN_MAX_WINDOWS 16

/* A surface, whose stream of frames goes on when its swapchain is replaced. */
struct vulkan_window {
	VkSurfaceKHR surface;
	VkSwapchainKHR swapchain;
	struct app_stream stream;
	int64_t waited_ns; /* these two are since its last frame */
	int64_t compile_ns;
};

struct vulkan_pending_frame {
	struct frame_record record;
	uint32_t ticket;
	uint32_t unfinished_work;
	enum no_gpu no_gpu;
	struct vulkan_spans spans;
};

struct vulkan_frames {
	const struct vulkan_device *device;
	struct vulkan_window windows[VULKAN_MAX_WINDOWS]; /* the first has the device's stream */
	size_t window_count;

	/* A ring, from the oldest unwritten frame to the one that takes new work. */
	struct vulkan_pending_frame pending[VULKAN_MAX_PENDING_FRAMES];
	uint32_t oldest, current;
	bool current_is_partial;

	int64_t compile_end_ns;
};

void frames_init(struct vulkan_frames *frames, const struct vulkan_device *device);
void frames_finish(struct vulkan_frames *frames);

/* Says that calls went unseen, as they do while nobody records. */
void frames_restart(struct vulkan_frames *frames);

void frames_add_swapchain(struct vulkan_frames *frames, VkSurfaceKHR surface,
			  VkSwapchainKHR swapchain);
void frames_remove_swapchain(struct vulkan_frames *frames, uint32_t ticket,
			     VkSwapchainKHR swapchain);

/* Sets the stream and number of a submission, and returns what frames_end_work needs. */
uint32_t frames_begin_work(struct vulkan_frames *frames, struct frame_record *work);

/* `work` is NULL if the frame's GPU time is to do without it. */
void frames_end_work(struct vulkan_frames *frames, uint32_t frame, const struct frame_record *work);

/* Each is called by the thread that did it. */
void frames_present(struct vulkan_frames *frames, uint32_t ticket, VkSwapchainKHR swapchain,
		    int64_t now_ns);
void frames_add_wait(struct vulkan_frames *frames, int64_t begin_ns, int64_t end_ns);
void frames_add_compile(struct vulkan_frames *frames, int64_t begin_ns, int64_t end_ns);

#endif
