/* Makes sure that the load draws on the GPU whose counters are judged. */
#ifndef CLI_SELFTEST_RENDERER_H
#define CLI_SELFTEST_RENDERER_H

#include "cli/selftest/load.h"

/* Sets the nodes by which the load is to find a GPU of this computer. */
void renderer_ask_for(struct load *load, const Gputap__Gpu *gpu);

/* After the load has run: why it may not have drawn on that GPU, or NULL if it did. */
const char *renderer_mismatch(const struct load *load, const Gputap__Inventory *inventory,
			      const Gputap__Gpu *gpu);

#endif
