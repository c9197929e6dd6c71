#include "probes/offer.h"

#include <string.h>

#include "probes/absence.h"

/* Cards overshoot their limit for milliseconds, by up to twice. A low limit may be a user's. */
#define POWER_OVERSHOOT 3
#define LOWEST_POWER_CEILING_W 150

bool offer_source(struct source *source)
{
	bool is_useful = source->counters.size > 0;
	if (!is_useful)
		source_destroy(source);
	return is_useful;
}

bool offer_counters(struct source *source, const struct counter_spec *specs, size_t count)
{
	source_add_counters(source, specs, count);
	return offer_source(source);
}

int offer_raw_input(struct source *source, struct source_input input)
{
	for (unsigned i = 0; i < array_count(&source->inputs, struct source_input); i++) {
		if (source_input(source, i)->tag == input.tag)
			return (int)i;
	}
	return source_add_input(source, NULL, input);
}

static const struct source *find_offer(const struct gpu *gpu, enum role role, const char *name)
{
	array_for_each(struct source *, source, &gpu->sources) {
		array_for_each(struct counter *, counter, &(*source)->counters) {
			const struct counter_spec *spec = &(*counter)->spec;
			if (!(spec->flags & COUNTER_PER_PROCESS) &&
			    (name ? strcmp(spec->name, name) == 0 : (*counter)->role == role))
				return *source;
		}
	}
	return NULL;
}

const struct source *offered_role(const struct gpu *gpu, enum role role)
{
	return find_offer(gpu, role, NULL);
}

const struct source *offered_name(const struct gpu *gpu, const char *name)
{
	return find_offer(gpu, ROLE_NONE, name);
}

void offer_blame(struct gpu *gpu, enum role role, const struct obstacle *obstacle)
{
	absences_add(&gpu->absences, (struct role_absence){ role, obstacle->source, NULL,
							    obstacle->reason, obstacle->fix });
}

void offer_blame_file(struct gpu *gpu, enum role role, const char *source, const char *path,
		      int error)
{
	offer_blame(gpu, role, gpu_add_file_obstacle(gpu, source, path, error));
}

void offer_blame_input(struct source *source, const char *input, const struct obstacle *obstacle)
{
	absences_add(&source->gpu->absences,
		     (struct role_absence){ ROLE_NONE, source->name, input, obstacle->reason,
					    obstacle->fix });
}

void offer_explain(struct gpu *gpu, enum role role, const char *source, const char *reason)
{
	absences_add(&gpu->absences, (struct role_absence){ role, source, .reason = reason });
}

void offer_explain_input(struct source *source, const char *input, const char *reason)
{
	absences_add(&source->gpu->absences,
		     (struct role_absence){ ROLE_NONE, source->name, input, .reason = reason });
}

void offer_limit_power(struct gpu *gpu, double highest_limit_w)
{
	array_for_each(struct source *, source, &gpu->sources) {
		array_for_each(struct counter *, counter, &(*source)->counters) {
			if ((*counter)->spec.unit == UNIT_WATT)
				(*counter)->ceiling = MAX(POWER_OVERSHOOT * highest_limit_w,
							  LOWEST_POWER_CEILING_W);
		}
	}
}
