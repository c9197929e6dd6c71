/* How probes offer what a device turns out to have. */
#ifndef PROBES_OFFER_H
#define PROBES_OFFER_H

#include "probes/source.h"

/* source_add_counters, but a source that is left without any is destroyed, and this is false. */
bool offer_counters(struct source *source, const struct counter_spec *specs, size_t count);

/* For source_ops.add_raw: the input with this one's tag, which is added if the source lacks it. */
int offer_raw_input(struct source *source, struct source_input input);

#endif
