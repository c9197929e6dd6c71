#include "daemon/sampler/demand.h"

void demand_add(struct source_demand *demand, const struct source_demand *more)
{
	for (size_t i = 0; i < SOURCE_MAX_INPUTS; i++)
		demand->inputs[i] |= more->inputs[i];
	demand->rows |= more->rows;
	demand->frequency |= more->frequency;
	if (more->period_ns)
		demand_add_period(demand, more->period_ns);
}

void demand_add_counter(struct source_demand *demand, const struct counter *counter)
{
	array_for_each(const unsigned, input, &counter->formula.inputs)
		demand->inputs[*input] = true;
	demand->rows |= (counter->spec.flags & COUNTER_PER_PROCESS) != 0;
	demand->frequency |= counter->role == ROLE_FREQUENCY;
}

void demand_add_period(struct source_demand *demand, int64_t period_ns)
{
	if (!demand->period_ns || period_ns < demand->period_ns)
		demand->period_ns = period_ns;
}

static bool fits(const struct source_demand *demand, const struct source *source)
{
	unsigned number = 0;
	array_for_each(const struct counter_block, block, &source->blocks) {
		if (demand_count_slots(demand, source, ++number) > block->capacity)
			return false;
	}
	return true;
}

void demand_add_named(struct source_demand *demand, const struct source *source)
{
	array_for_each(struct counter *, counter, &source->counters) {
		struct source_demand larger = *demand;
		demand_add_counter(&larger, *counter);
		if (!((*counter)->spec.flags & (COUNTER_RAW | COUNTER_OUTSIDE_ALL)) &&
		    fits(&larger, source))
			*demand = larger;
	}
}

bool demand_covers(const struct source_demand *demand, const struct source_demand *part)
{
	for (size_t i = 0; i < SOURCE_MAX_INPUTS; i++) {
		if (part->inputs[i] && !demand->inputs[i])
			return false;
	}
	return (demand->period_ns || !part->period_ns) && (demand->rows || !part->rows) &&
	       (demand->frequency || !part->frequency);
}

unsigned demand_count_slots(const struct source_demand *demand, const struct source *source,
			    unsigned block)
{
	unsigned count = 0;
	for (unsigned i = 0; i < array_count(&source->inputs, struct source_input); i++)
		count += demand->inputs[i] && source_input(source, i)->block == block;
	return count;
}
