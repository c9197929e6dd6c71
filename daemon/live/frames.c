#include "daemon/live/frames.h"

#include "base/clock.h"
#include "base/util.h"
#include "protos/optional.h"

/* Frames arrive in batches and after their GPU results, so a shorter silence means nothing. */
#define SILENCE_NS (2 * NS_PER_S)

/* As the offline step does it: the frame stands out from most of those around it. */
static void judge_next(struct live_frames *frames)
{
	uint64_t index = frames->judged_count++;
	uint64_t first = index - MIN(index, HITCH_NEIGHBOURS), far_shorter = 0;
	for (uint64_t other = first; other < frames->interval_count; other++)
		far_shorter += frame_stands_out(frames->intervals_ns[index % LIVE_FRAMES_KEPT],
						frames->intervals_ns[other % LIVE_FRAMES_KEPT]);
	frames->hitches += far_shorter > (frames->interval_count - first) / 2;
}

void live_frames_interrupt(struct live_frames *frames)
{
	while (frames->judged_count < frames->interval_count)
		judge_next(frames);
	frames->interval_count = frames->judged_count = 0;
}

static void add_to_sum(struct live_frame_sum *sum, int64_t ns)
{
	if (ns != FRAME_UNKNOWN && !__builtin_add_overflow(sum->ns, ns, &ns))
		*sum = (struct live_frame_sum){ sum->count + 1, ns };
}

void live_frames_add(struct live_frames *frames, const struct frame *frame)
{
	int64_t end_ns = frame->cpu_begin_ns + MAX(frame->cpu_ns, 0);
	/* The display shows the same frames that a layer in the app has sent. */
	if (frame->api != FRAME_API_DISPLAY)
		frames->latest_own_end_ns = end_ns;
	else if (frames->latest_own_end_ns && end_ns - frames->latest_own_end_ns < SILENCE_NS)
		return;

	frames->count++;
	frames->latest_end_ns = MAX(frames->latest_end_ns, end_ns);
	add_to_sum(&frames->interval_sum, frame->interval_ns);
	add_to_sum(&frames->gpu_sum, frame->gpu_ns);
	if (frame->interval_ns == FRAME_UNKNOWN) {
		live_frames_interrupt(frames);
		return;
	}
	frames->intervals_ns[frames->interval_count++ % LIVE_FRAMES_KEPT] = frame->interval_ns;
	if (frames->interval_count > HITCH_NEIGHBOURS)
		judge_next(frames);
}

static double mean_ms(const struct live_frame_sum *sum)
{
	return sum->count ? (double)sum->ns / (double)sum->count / (double)NS_PER_MS : 0;
}

Gputap__LiveFrames live_frames_read(struct live_frames *frames, int64_t now_ns)
{
	bool is_silent = !frames->interval_sum.ns && now_ns - frames->latest_end_ns > SILENCE_NS;
	if (frames->interval_sum.ns) {
		frames->per_second = 1000 / mean_ms(&frames->interval_sum);
		frames->gpu_ms = mean_ms(&frames->gpu_sum);
	} else if (is_silent) {
		frames->per_second = frames->gpu_ms = 0;
	}
	frames->interval_sum = frames->gpu_sum = (struct live_frame_sum){ 0 };

	Gputap__LiveFrames message = GPUTAP__LIVE_FRAMES__INIT;
	message.count = frames->count;
	message.hitches = frames->hitches;
	if (frames->per_second > 0 || is_silent)
		SET_OPTIONAL(&message, per_second, frames->per_second);
	if (frames->gpu_ms > 0)
		SET_OPTIONAL(&message, gpu_ms, frames->gpu_ms);
	return message;
}
