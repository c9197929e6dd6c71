/* `GPU busy` from KGSL's gpubusy, which Android leaves open where it closes the other files. */
#ifndef PROBES_ADRENO_KGSL_WINDOW_H
#define PROBES_ADRENO_KGSL_WINDOW_H

#include "probes/gpu.h"

void kgsl_add_busy_window(struct gpu *gpu);

#endif
