/* What recordings want of a source. */
#ifndef DAEMON_SAMPLER_DEMAND_H
#define DAEMON_SAMPLER_DEMAND_H

#include "probes/source.h"

/* All zeros is nothing. */
struct source_demand {
	bool inputs[SOURCE_MAX_INPUTS];
	bool rows;
	bool frequency;
	int64_t period_ns;
};

void demand_add(struct source_demand *demand, const struct source_demand *more);
void demand_add_counter(struct source_demand *demand, const struct counter *counter);
void demand_add_period(struct source_demand *demand, int64_t period_ns);

/* Adds the inputs of the counters that "*" chooses, as far as its blocks have room. */
void demand_add_named(struct source_demand *demand, const struct source *source);

/* Whether reading for `demand` gives all that `part` needs, whatever their periods. */
bool demand_covers(const struct source_demand *demand, const struct source_demand *part);

/* How many of the inputs are in a block, by the number that source_add_block gave. */
unsigned demand_count_slots(const struct source_demand *demand, const struct source *source,
			    unsigned block);

#endif
