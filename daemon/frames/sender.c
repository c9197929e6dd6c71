#include "daemon/frames/sender.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/util.h"

/* The GPU's side of a frame is placed by an estimate, so it may seem to end in the future. */
#define GPU_CLOCK_SLACK_NS NS_PER_S

/* The most frames that a stream must gain on the main one to take its place. */
#define MAX_LEAD 256

/* What the library's frames are called in a process whose frames come from the layer. */
#define LIBRARY_FRAME_NAME "Frame (app's timer)"

/* Each part of a process numbers its streams from 0, so each gets a range of its own. */
enum stream_range {
	RANGE_GL_LAYER,
	RANGE_LIBRARY,
	RANGE_LIBRARY_UNDER_LAYER,
	RANGE_VULKAN,
};

struct description {
	uint32_t stream;
	char renderer[FRAME_TEXT_SIZE];
	char driver[FRAME_TEXT_SIZE];
};

static void copy_name(char *name, size_t size, const char *untrusted, size_t untrusted_size)
{
	size_t length = strnlen(untrusted, MIN(untrusted_size, size - 1));
	memcpy(name, untrusted, length);
	name[length] = '\0';
	text_make_utf8(name);
}

void sender_init(struct sender *sender, int32_t pid, const char *name, size_t name_size)
{
	*sender = (struct sender){ .pid = pid };
	copy_name(sender->name, sizeof(sender->name), name, name_size);
}

void sender_finish(struct sender *sender)
{
	array_finish(&sender->descriptions);
}

uint32_t frame_record_stream(const struct frame_record *record)
{
	enum stream_range range = record->api == FRAME_API_VULKAN          ? RANGE_VULKAN
				  : record->origin == FRAME_ORIGIN_LIBRARY ? RANGE_LIBRARY
									   : RANGE_GL_LAYER;
	return range * ALL_STREAMS + record->stream;
}

static struct description *find_description(const struct sender *sender, uint32_t stream)
{
	array_for_each(struct description, description, &sender->descriptions) {
		if (description->stream == stream)
			return description;
	}
	return NULL;
}

bool sender_take_description(struct sender *sender, const struct frame_record *record)
{
	if ((record->kind != FRAME_RECORD_RENDERER && record->kind != FRAME_RECORD_DRIVER) ||
	    record->stream >= FRAME_STREAMS)
		return false;
	struct description *description = find_description(sender, frame_record_stream(record));
	if (!description)
		description = array_add(&sender->descriptions, sizeof(*description));
	description->stream = frame_record_stream(record);
	copy_name(record->kind == FRAME_RECORD_RENDERER ? description->renderer
							: description->driver,
		  FRAME_TEXT_SIZE, record->text, sizeof(record->text));
	return true;
}

static bool is_span(int64_t begin_ns, int64_t length_ns, int64_t latest_end_ns)
{
	return begin_ns > 0 && length_ns >= 0 && length_ns <= latest_end_ns - begin_ns;
}

static bool is_unknown_or_at_most(int64_t value, int64_t most)
{
	return value >= FRAME_UNKNOWN && value <= most;
}

static bool fits_its_kind(const struct frame_record *record, int64_t now_ns)
{
	if (record->kind == FRAME_KIND_FRAME)
		return record->stream < FRAME_STREAMS &&
		       is_unknown_or_at_most(record->frame.thread_cpu_ns, now_ns) &&
		       is_unknown_or_at_most(record->frame.compile_ns, now_ns);
	for (size_t i = 0; i < FRAME_STATISTIC_COUNT; i++) {
		if (record->work.statistics[i] < FRAME_UNKNOWN)
			return false;
	}
	if (record->api == FRAME_API_VULKAN)
		return record->kind < FRAME_KIND_COUNT && record->stream < FRAME_STREAMS;
	return record->kind == FRAME_KIND_PASS && record->stream >= FRAME_STREAMS &&
	       record->stream < ALL_STREAMS;
}

bool frame_record_is_valid(const struct frame_record *record, int64_t now_ns)
{
	if (record->api > FRAME_API_VULKAN || record->origin >= FRAME_ORIGIN_COUNT ||
	    record->no_gpu >= NO_GPU_COUNT || record->tid < 0 || !fits_its_kind(record, now_ns) ||
	    record->cpu_ns < (record->kind == FRAME_KIND_FRAME ? FRAME_UNKNOWN : 0) ||
	    !is_span(record->cpu_begin_ns, MAX(record->cpu_ns, 0), now_ns) ||
	    !is_unknown_or_at_most(record->interval_ns, now_ns))
		return false;
	if (record->no_gpu != NO_GPU_NONE)
		return record->gpu_ns == FRAME_UNKNOWN && record->gpu_begin_ns == FRAME_UNKNOWN;
	int64_t gpu_begin_ns =
		record->gpu_begin_ns == FRAME_UNKNOWN ? record->cpu_begin_ns : record->gpu_begin_ns;
	return gpu_begin_ns >= record->cpu_begin_ns &&
	       is_span(gpu_begin_ns, record->gpu_ns, now_ns + GPU_CLOCK_SLACK_NS);
}

/* Returns false if the frame has been counted already, or will be. */
static bool count_once(struct sender *sender, enum frame_origin origin, struct frame *frame)
{
	if (frame->api == FRAME_API_GL)
		sender->gl_origins |= 1U << origin;
	if (origin == FRAME_ORIGIN_OFF_SCREEN)
		return !(sender->gl_origins & 1U << FRAME_ORIGIN_LIBRARY);
	if (origin == FRAME_ORIGIN_LAYER) {
		if (frame->api != FRAME_API_GL)
			return true;
		sender->has_gl_layer_frames = true;
		return frame->cpu_begin_ns >= sender->other_frames_end_ns;
	}
	if (origin == FRAME_ORIGIN_UNDER_GL && (sender->gl_origins & 1U << FRAME_ORIGIN_LAYER))
		return false;
	if (origin == FRAME_ORIGIN_LIBRARY && sender->has_gl_layer_frames) {
		frame->kind = FRAME_KIND_PASS;
		frame->pass_name = LIBRARY_FRAME_NAME;
		frame->stream =
			RANGE_LIBRARY_UNDER_LAYER * ALL_STREAMS + frame->stream % ALL_STREAMS;
	} else {
		sender->other_frames_end_ns = frame->cpu_begin_ns + frame->cpu_ns;
	}
	return true;
}

bool sender_is_secondary(const struct sender *sender, uint32_t stream)
{
	return sender->main_lead > 0 && stream != sender->main_stream;
}

static void follow_main_stream(struct sender *sender, struct frame *frame)
{
	frame->is_secondary = sender_is_secondary(sender, frame->stream);
	if (frame->is_secondary) {
		sender->main_lead--;
		return;
	}
	sender->main_stream = frame->stream;
	sender->main_lead = MIN(sender->main_lead + 1, MAX_LEAD);
}

void sender_deliver(struct sender *sender, const struct frame_record *record,
		    const struct frames_listener *listener, void *data)
{
	static const char *const default_names[FRAME_KIND_COUNT] = {
		[FRAME_KIND_SUBMISSION] = "Submission",
		[FRAME_KIND_PASS] = "Pass",
		[FRAME_KIND_DISPATCH] = "Dispatch",
	};
	bool is_frame = record->kind == FRAME_KIND_FRAME;
	struct frame frame = {
		.kind = record->kind,
		.api = record->api,
		.pid = sender->pid,
		.uid = sender->uid,
		.process_name = sender->name,
		.command_id = sender->command_id,
		.stream = frame_record_stream(record),
		.tid = record->tid,
		.number = record->number,
		.cpu_begin_ns = record->cpu_begin_ns,
		.cpu_ns = record->cpu_ns,
		.gpu_begin_ns = record->gpu_begin_ns,
		.gpu_ns = record->gpu_ns,
		.interval_ns = record->interval_ns,
		.thread_cpu_ns = is_frame ? record->frame.thread_cpu_ns : FRAME_UNKNOWN,
		.compile_ns = is_frame ? record->frame.compile_ns : FRAME_UNKNOWN,
		.no_gpu_reason = no_gpu_text(record->no_gpu),
		.discarded = record->no_gpu >= NO_GPU_FAILED,
		.is_device_lost = record->no_gpu == NO_GPU_DEVICE_LOST,
		.queue = record->queue,
		.submission = record->submission,
	};
	const struct description *description = find_description(sender, frame.stream);
	if (description) {
		frame.renderer = description->renderer[0] ? description->renderer : NULL;
		frame.driver = description->driver[0] ? description->driver : NULL;
	}

	char name[FRAME_NAME_SIZE];
	if (!is_frame) {
		copy_name(name, sizeof(name), record->work.name, sizeof(record->work.name));
		frame.pass_name = name[0] ? name : default_names[record->kind];
		frame.statistics = record->work.statistics;
	}
	if (is_frame && !count_once(sender, record->origin, &frame))
		return;
	if (frame.kind == FRAME_KIND_FRAME)
		follow_main_stream(sender, &frame);
	listener->frame(data, &frame);
}
