/* Frames and timers' passes as slices under their process, and Vulkan's work on its queues. */
#ifndef DAEMON_ENCODER_FRAME_SLICES_H
#define DAEMON_ENCODER_FRAME_SLICES_H

#include "daemon/encoder/encoder.h"

/*
 * False if the process has too many timers or queues to give this one a track. Frames always fit.
 */
bool encoder_add_frame(struct encoder *encoder, const struct frame *frame);
void encoder_end_frames(struct encoder *encoder, int64_t time_ns, int32_t pid, bool has_exited);

#endif
