/* Shares out the GPU's counts among an app's frames. */
#ifndef METRICS_ANALYSES_PER_FRAME_H
#define METRICS_ANALYSES_PER_FRAME_H

#include "metrics/analyses/workload.h"

/* The mean over the frames of a stretch for which it was counted, or NaN. */
double per_frame_amount(const struct workload *app, enum frame_amount amount,
			struct segment segment);

struct frame_work per_frame_work(const struct workload *app);

#endif
