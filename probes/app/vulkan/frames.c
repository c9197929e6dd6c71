#include "probes/app/vulkan/frames.h"

#include "base/util.h"

static struct vulkan_pending_frame *pending_frame(struct vulkan_frames *frames, uint32_t frame)
{
	return &frames->pending[frame % VULKAN_MAX_PENDING_FRAMES];
}

static struct vulkan_window *add_window(struct vulkan_frames *frames)
{
	struct vulkan_window *window = &frames->windows[frames->window_count++];
	stream_open(&window->stream, frames->device->renderer, frames->device->driver);
	return window;
}

void frames_init(struct vulkan_frames *frames, const struct vulkan_device *device)
{
	frames->device = device;
	add_window(frames);
}

static void write_oldest(struct vulkan_frames *frames)
{
	struct vulkan_pending_frame *frame = pending_frame(frames, frames->oldest++);
	struct frame_record *record = &frame->record;
	if (!frame->no_gpu && frame->unfinished_work)
		frame->no_gpu = NO_GPU_BUSY;
	if (!frame->no_gpu && !frame->spans.count)
		frame->no_gpu = NO_GPU_WORK;

	record->no_gpu = (uint8_t)frame->no_gpu;
	if (!frame->no_gpu) {
		record->gpu_ns = spans_total_ns(&frame->spans);
		if (frame->spans.items[0].begin_ns >= record->cpu_begin_ns)
			record->gpu_begin_ns = frame->spans.items[0].begin_ns;
	}
	if (frame->ticket)
		channel_write(frame->ticket, record);
}

static void write_finished(struct vulkan_frames *frames)
{
	while (frames->oldest != frames->current &&
	       !pending_frame(frames, frames->oldest)->unfinished_work)
		write_oldest(frames);
}

void frames_finish(struct vulkan_frames *frames)
{
	for (size_t i = 0; i < frames->window_count; i++)
		stream_close(&frames->windows[i].stream);
}

void frames_restart(struct vulkan_frames *frames)
{
	frames->current_is_partial = true;
	for (size_t i = 0; i < frames->window_count; i++)
		frames->windows[i].stream.last_end_ns = 0;
}

static struct vulkan_window *find_window(struct vulkan_frames *frames, VkSwapchainKHR swapchain)
{
	for (size_t i = 0; i < frames->window_count; i++) {
		if (frames->windows[i].swapchain == swapchain)
			return &frames->windows[i];
	}
	return NULL;
}

void frames_add_swapchain(struct vulkan_frames *frames, VkSurfaceKHR surface,
			  VkSwapchainKHR swapchain)
{
	for (size_t i = 0; i < frames->window_count; i++) {
		if (frames->windows[i].surface == surface) {
			frames->windows[i].swapchain = swapchain;
			return;
		}
	}
	struct vulkan_window *window = find_window(frames, VK_NULL_HANDLE);
	if (!window && frames->window_count < VULKAN_MAX_WINDOWS)
		window = add_window(frames);
	if (!window)
		return;
	window->surface = surface;
	window->swapchain = swapchain;
	window->stream.last_end_ns = 0;
}

void frames_remove_swapchain(struct vulkan_frames *frames, uint32_t ticket,
			     VkSwapchainKHR swapchain)
{
	struct vulkan_window *window = swapchain ? find_window(frames, swapchain) : NULL;
	if (!window)
		return;
	window->swapchain = VK_NULL_HANDLE;
	channel_set_unfinished(ticket, window->stream.id, 0);
}

uint32_t frames_begin_work(struct vulkan_frames *frames, struct frame_record *work)
{
	work->stream = frames->windows[0].stream.id;
	work->number = frames->windows[0].stream.frame_count + 1;
	pending_frame(frames, frames->current)->unfinished_work++;
	return frames->current;
}

void frames_end_work(struct vulkan_frames *frames, uint32_t frame, const struct frame_record *work)
{
	if (frame - frames->oldest > frames->current - frames->oldest)
		return;
	struct vulkan_pending_frame *pending = pending_frame(frames, frame);
	pending->unfinished_work--;
	if (work && !work->no_gpu)
		spans_add(&pending->spans, work->gpu_begin_ns, work->gpu_begin_ns + work->gpu_ns);
	else if (work && !pending->no_gpu)
		pending->no_gpu = work->no_gpu;
	write_finished(frames);
}

/* The CPU's part is taken to end at the present, since an app mostly waits at a frame's start. */
static void measure_cpu_side(struct vulkan_window *window, int64_t now_ns,
			     struct frame_record *record)
{
	record->cpu_ns = FRAME_UNKNOWN;
	if (record->interval_ns != FRAME_UNKNOWN) {
		record->cpu_ns = MAX(record->interval_ns - window->waited_ns, 0);
		record->frame.compile_ns = MIN(window->compile_ns, record->interval_ns);
	}
	record->cpu_begin_ns = now_ns - MAX(record->cpu_ns, 0);
	window->waited_ns = window->compile_ns = 0;
}

static void begin_next_frame(struct vulkan_frames *frames)
{
	if (++frames->current - frames->oldest == VULKAN_MAX_PENDING_FRAMES)
		write_oldest(frames);
	struct vulkan_pending_frame *frame = pending_frame(frames, frames->current);
	frame->unfinished_work = 0;
	frame->no_gpu = NO_GPU_NONE;
	frame->spans.count = 0;
	frames->current_is_partial = false;
}

void frames_present(struct vulkan_frames *frames, uint32_t ticket, VkSwapchainKHR swapchain,
		    int64_t now_ns)
{
	struct vulkan_pending_frame *frame = pending_frame(frames, frames->current);
	struct vulkan_window *window = find_window(frames, swapchain);
	frame->ticket = window && !frames->current_is_partial ? ticket : 0;
	if (window) {
		struct frame_record *record = &frame->record;
		frame_record_init(record, FRAME_KIND_FRAME, FRAME_API_VULKAN,
				  frames->device->origin);
		stream_add(&window->stream, ticket, record, now_ns);
		measure_cpu_side(window, now_ns, record);
	}
	begin_next_frame(frames);
	write_finished(frames);
}

void frames_add_wait(struct vulkan_frames *frames, int64_t begin_ns, int64_t end_ns)
{
	int32_t tid = calling_thread_id();
	for (size_t i = 0; i < frames->window_count; i++) {
		if (frames->windows[i].stream.tid == tid)
			frames->windows[i].waited_ns += end_ns - begin_ns;
	}
}

/*
 * Any thread's compile counts, since the drawing thread may be waiting for it, and compiles side by
 * side count once. One during which a frame was presented has not held up that window.
 */
void frames_add_compile(struct vulkan_frames *frames, int64_t begin_ns, int64_t end_ns)
{
	int64_t new_ns = MAX(end_ns - MAX(begin_ns, frames->compile_end_ns), 0);
	for (size_t i = 0; i < frames->window_count; i++) {
		struct vulkan_window *window = &frames->windows[i];
		if (begin_ns >= window->stream.last_end_ns)
			window->compile_ns = MAX(window->compile_ns + new_ns, end_ns - begin_ns);
	}
	frames->compile_end_ns = MAX(frames->compile_end_ns, end_ns);
}
