/* Tells of a GPU reset by the report that the kernel keeps of the hang before it. */
#ifndef PROBES_LINUX_HANG_REPORT_H
#define PROBES_LINUX_HANG_REPORT_H

#include "probes/gpu.h"

/* What a card's file `error` holds until its GPU hangs. */
#define I915_NO_REPORT "No error state collected"

/* Adds nothing unless the driver and the kernel make such reports. */
void hang_report_attach(struct gpu *gpu);

#endif
