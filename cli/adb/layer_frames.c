#include "cli/adb/layer_frames.h"

#include <inttypes.h>

#include "base/log.h"
#include "daemon/encoder/frame_slices.h"
#include "daemon/frames/file.h"
#include "protos/vocabulary.h"

#define WRITE_AT_BYTES ((size_t)1024 * 1024)

struct merge {
	struct encoder encoder;
	struct destination *copy;
	struct problem *problem;
	bool has_failed;
	int64_t begin_ns, end_ns;
	uint64_t dropped;
	int32_t last_refused_pid;
};

static void flush(struct merge *merge)
{
	struct array *bytes = &merge->encoder.out.bytes;
	if (!merge->has_failed)
		merge->has_failed =
			!destination_write(merge->copy, bytes->data, bytes->size, merge->problem);
	bytes->size = 0;
}

/* The app goes on measuring until its file is collected, which may be long after the end. */
static void on_frame(void *data, const struct frame *frame)
{
	struct merge *merge = data;
	if (frame->cpu_begin_ns < merge->begin_ns ||
	    frame->cpu_begin_ns + frame->cpu_ns > merge->end_ns)
		return;
	if (!encoder_add_frame(&merge->encoder, frame))
		merge->dropped++;
	if (merge->encoder.out.bytes.size >= WRITE_AT_BYTES)
		flush(merge);
}

static void on_dropped(void *data, uint64_t count)
{
	struct merge *merge = data;
	merge->dropped += count;
}

static void on_refused(void *data, int32_t pid, const char *name, const char *reason)
{
	struct merge *merge = data;
	if (pid == merge->last_refused_pid)
		return;
	merge->last_refused_pid = pid;
	log_error("frames of %s (%d) are left out: %s", name, pid, reason);
	struct recording_event event = { CATEGORY_APP_REFUSED,
					 reason,
					 { NUMBER_NOTE("pid", pid) } };
	packets_add_track(&merge->encoder.out, merge->encoder.recorder_track, 0, "gputap apps");
	packets_add_instant(&merge->encoder.out, merge->begin_ns, merge->encoder.recorder_track,
			    &event);
}

bool layer_frames_append(const struct array *file, int64_t begin_ns, int64_t end_ns,
			 struct destination *copy, struct problem *problem)
{
	static const struct frames_listener listener = { .frame = on_frame,
							 .dropped = on_dropped,
							 .refused = on_refused };
	struct merge merge = {
		.copy = copy, .problem = problem, .begin_ns = begin_ns, .end_ns = end_ns
	};
	encoder_init(&merge.encoder, true);
	/* The encoder's first packets describe this computer's clocks, and not the device's. */
	merge.encoder.out.bytes.size = 0;

	FILE *stream = or_exit(fmemopen(file->data, file->size, "rb"));
	if (frames_file_read(stream, &listener, &merge) < 0)
		log_error("the app's file of frames is damaged; using what comes before that");
	fclose(stream);
	flush(&merge);
	encoder_finish(&merge.encoder);
	if (merge.dropped)
		log_info("frames that the app lost, or that made no sense: %" PRIu64,
			 merge.dropped);
	return !merge.has_failed;
}
