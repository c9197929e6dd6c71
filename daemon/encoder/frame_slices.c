#include "daemon/encoder/frame_slices.h"

#include <math.h>
#include <string.h>

#include "base/util.h"
#include "protos/vocabulary.h"

/* Slices of one track must not overlap, so a slice starts no earlier than the last one ended. */
static void add_slice(struct encoder *encoder, struct slice_track *track,
		      const struct recording_event *event, int64_t begin_ns, int64_t duration_ns)
{
	track->end_ns = MAX(track->end_ns, begin_ns);
	packets_add_begin(&encoder->out, track->end_ns, track->uuid, event);
	track->end_ns = MAX(track->end_ns, begin_ns + duration_ns);
	packets_add_end(&encoder->out, track->end_ns, track->uuid);
}

static int64_t unless_zero(int64_t number)
{
	return number ? number : NO_NUMBER;
}

bool encoder_add_frame(struct encoder *encoder, const struct frame *frame)
{
	struct encoder_process *process = encoder_find_process(encoder, frame->pid);
	if (!process || !process->has_frames) {
		process = encoder_use_process(encoder, frame->cpu_begin_ns, frame->pid,
					      frame->process_name);
		process->has_frames = true;
	}
	struct stream_track *track =
		stream_tracks_get(&process->streams, frame, &encoder->last_uuid, &encoder->out);
	if (!track)
		return false;
	if (frame_is_on_queue(frame))
		return render_stages_add(&encoder->stages, track, frame, &encoder->out);

	struct recording_event on_cpu = {
		frame->pass_name ? CATEGORY_PASS : CATEGORY_FRAME,
		frame->pass_name ? frame->pass_name : "Frame",
		{ NUMBER_NOTE("cpu_ns", frame->cpu_ns), NUMBER_NOTE("gpu_ns", frame->gpu_ns),
		  NUMBER_NOTE("interval_ns", frame->interval_ns),
		  NUMBER_NOTE("thread_cpu_ns", frame->thread_cpu_ns),
		  NUMBER_NOTE("compile_ns", unless_zero(frame->compile_ns)),
		  NUMBER_NOTE("frame", unless_zero(frame->number)),
		  NUMBER_NOTE("tid", unless_zero(frame->tid)),
		  FLAG_NOTE("discarded", frame->discarded),
		  FLAG_NOTE("device_lost", frame->is_device_lost),
		  TEXT_NOTE("no_gpu_reason", frame->no_gpu_reason) },
	};
	add_slice(encoder, &track->on_cpu, &on_cpu, frame->cpu_begin_ns, frame->cpu_ns);
	if (frame->gpu_ns == FRAME_UNKNOWN)
		return true;

	if (frame->gpu_begin_ns != FRAME_UNKNOWN) {
		struct recording_event on_gpu = { .category = CATEGORY_GPU_WORK,
						  .name = on_cpu.name };
		add_slice(encoder,
			  stream_tracks_get_gpu_side(&process->streams, track, &encoder->last_uuid,
						     &encoder->out),
			  &on_gpu, frame->gpu_begin_ns, frame->gpu_ns);
	}
	if (!frame->pass_name)
		encoder_set_value(encoder,
				  encoder_frame_time_track(encoder, process, frame->stream),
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
