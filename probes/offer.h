/* How probes offer what a device turns out to have. */
#ifndef PROBES_OFFER_H
#define PROBES_OFFER_H

#include "probes/gpu.h"
#include "probes/source.h"

/* Destroys a source that has no counters, and is then false. The second adds some first. */
bool offer_source(struct source *source);
bool offer_counters(struct source *source, const struct counter_spec *specs, size_t count);

/* For source_ops.add_raw: the input with this one's tag, which is added if the source lacks it. */
int offer_raw_input(struct source *source, struct source_input input);

/* The source of the whole device's counter with this role, or with this name; else NULL. */
const struct source *offered_role(const struct gpu *gpu, enum role role);
const struct source *offered_name(const struct gpu *gpu, const char *name);

/*
 * Makes the obstacle the reason why the GPU may lack a role, or any role for ROLE_NONE. The second
 * adds the obstacle too, as gpu_add_file_obstacle does.
 */
void offer_blame(struct gpu *gpu, enum role role, const struct obstacle *obstacle);
void offer_blame_file(struct gpu *gpu, enum role role, const char *source, const char *path,
		      int error);

/* The same for an input that a source goes without, and so for the roles that need it. */
void offer_blame_input(struct source *source, const char *input, const struct obstacle *obstacle);

/* A reason that is no obstacle, since the user can do nothing about it. */
void offer_explain(struct gpu *gpu, enum role role, const char *source, const char *reason);
void offer_explain_input(struct source *source, const char *input, const char *reason);

/* Turns readings of the power counters so far into gaps, where they are far above this limit. */
void offer_limit_power(struct gpu *gpu, double highest_limit_w);

#endif
