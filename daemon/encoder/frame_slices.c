#include "daemon/encoder/frame_slices.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "protos/vocabulary.h"

/* Slices of one track must not overlap, so a slice starts no earlier than the last one ended. */
static bool add_slice(struct encoder *encoder, struct encoder_process *process, uint32_t stream,
		      const char *track_name, const struct recording_event *event, int64_t begin_ns,
		      int64_t duration_ns)
{
	struct trace_track *track = encoder_slice_track(encoder, process, stream, track_name);
	if (!track)
		return false;
	track->time_ns = MAX(track->time_ns, begin_ns);
	packets_add_begin(&encoder->out, track->time_ns, track->uuid, event);
	track->time_ns = MAX(track->time_ns, begin_ns + duration_ns);
	packets_add_end(&encoder->out, track->time_ns, track->uuid);
	return true;
}

bool encoder_add_frame(struct encoder *encoder, const struct frame *frame)
{
	struct encoder_process *process = encoder_find_process(encoder, frame->pid);
	if (!process || !process->has_frames) {
		process = encoder_use_process(encoder, frame->cpu_begin_ns, frame->pid,
					      frame->process_name);
		process->has_frames = true;
	}

	char name[96], gpu_track_name[112];
	format_into(name, sizeof(name), "%s", frame->pass_name ? frame->pass_name : "Frame");
	text_make_utf8(name);
	const char *track_name = frame->pass_name ? name : "Frames";
	struct recording_event on_cpu = {
		frame->pass_name ? CATEGORY_PASS : CATEGORY_FRAME,
		name,
		{ NUMBER_NOTE("cpu_ns", frame->cpu_ns), NUMBER_NOTE("gpu_ns", frame->gpu_ns),
		  NUMBER_NOTE("interval_ns", frame->interval_ns),
		  FLAG_NOTE("discarded", frame->discarded),
		  TEXT_NOTE("no_gpu_reason", frame->no_gpu_reason) },
	};
	if (!add_slice(encoder, process, frame->stream, track_name, &on_cpu, frame->cpu_begin_ns,
		       frame->cpu_ns))
		return false;
	if (frame->gpu_ns == FRAME_UNKNOWN)
		return true;

	if (frame->gpu_begin_ns != FRAME_UNKNOWN) {
		struct recording_event on_gpu = { .category = CATEGORY_GPU_WORK, .name = name };
		format_into(gpu_track_name, sizeof(gpu_track_name), "%s on the GPU", track_name);
		add_slice(encoder, process, frame->stream, gpu_track_name, &on_gpu,
			  frame->gpu_begin_ns, frame->gpu_ns);
	}
	if (!frame->pass_name)
		encoder_set_value(encoder, encoder_frame_time_track(encoder, process),
				  frame->cpu_begin_ns, (double)frame->gpu_ns / 1e6);
	return true;
}

void encoder_end_frames(struct encoder *encoder, int64_t time_ns, int32_t pid, bool has_exited)
{
	struct encoder_process *process = encoder_find_process(encoder, pid);
	if (!process || !process->has_frames)
		return;
	process->has_frames = false;
	array_for_each(struct trace_track *, track, &process->tracks) {
		if (strcmp((*track)->name, FRAME_TIME_COUNTER) == 0)
			encoder_set_value(encoder, *track, time_ns, NAN);
	}
	encoder_leave_process(encoder, time_ns, process, has_exited);
}
