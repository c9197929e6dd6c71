#ifndef PROBES_ADRENO_KGSL_MEMORY_H
#define PROBES_ADRENO_KGSL_MEMORY_H

#include "probes/gpu.h"

void kgsl_add_memory(struct gpu *gpu);

#endif
