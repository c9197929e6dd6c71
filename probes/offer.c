#include "probes/offer.h"

bool offer_counters(struct source *source, const struct counter_spec *specs, size_t count)
{
	source_add_counters(source, specs, count);
	bool is_useful = source->counters.size > 0;
	if (!is_useful)
		source_destroy(source);
	return is_useful;
}

int offer_raw_input(struct source *source, struct source_input input)
{
	for (unsigned i = 0; i < array_count(&source->inputs, struct source_input); i++) {
		if (source_input(source, i)->tag == input.tag)
			return (int)i;
	}
	return source_add_input(source, NULL, input);
}
