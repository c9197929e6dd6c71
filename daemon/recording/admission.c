#include "daemon/recording/admission.h"

static bool check_blocks(const struct sampled_source *sampled, const struct source_demand *wanted,
			 struct problem *problem)
{
	const struct source *source = sampled->source;
	struct source_demand together = sampled->planned;
	demand_add(&together, wanted);
	unsigned number = 0;
	array_for_each(const struct counter_block, block, &source->blocks) {
		unsigned alone = demand_count_slots(wanted, source, ++number);
		unsigned taken = demand_count_slots(&sampled->planned, source, number);
		unsigned needed = demand_count_slots(&together, source, number);
		if (alone > block->capacity)
			return problem_set(problem, true,
					   "the %s block of GPU %u counts %u things at once, and "
					   "these counters need %u; choose fewer",
					   block->name, source->gpu->id, block->capacity, alone);
		if (needed > block->capacity && needed > taken)
			return problem_set(problem, false,
					   "the %s block of GPU %u counts %u things at once; other "
					   "recordings use %u, and these counters need %u more. "
					   "Choose fewer, or stop one of those in `gputap status`",
					   block->name, source->gpu->id, block->capacity, taken,
					   needed - taken);
	}
	return true;
}

/* The first set of counters that the demand needs, other than `except`, or NULL. */
static const struct counter_block *find_set(const struct source_demand *demand,
					    const struct source *source,
					    const struct counter_block *except)
{
	unsigned number = 0;
	array_for_each(const struct counter_block, block, &source->blocks) {
		if (demand_count_slots(demand, source, ++number) &&
		    block->capacity == COUNTER_SET && block != except)
			return block;
	}
	return NULL;
}

static bool check_sets(const struct sampled_source *sampled, const struct source_demand *wanted,
		       struct problem *problem)
{
	const struct source *source = sampled->source;
	const struct counter_block *set = find_set(wanted, source, NULL), *other;
	if (!set)
		return true;
	if ((other = find_set(wanted, source, set)))
		return problem_set(problem, true,
				   "GPU %u counts one set of %s at a time, and these are in both "
				   "%s and %s; choose from one",
				   source->gpu->id, source->name, set->name, other->name);
	if ((other = find_set(&sampled->planned, source, set)))
		return problem_set(problem, false,
				   "GPU %u counts one set of %s at a time; other recordings use "
				   "%s, and these are in %s. Choose from theirs, or stop them in "
				   "`gputap status`",
				   source->gpu->id, source->name, other->name, set->name);
	return true;
}

static bool check_source(struct counter_selection *selection, struct sampled_source *sampled,
			 struct problem *problem)
{
	struct source *source = sampled->source;
	struct source_demand wanted = { 0 };
	struct array choices = { 0 };
	selection_choose(selection, source, &choices);
	array_for_each(const struct counter_choice, choice, &choices)
		demand_add_counter(&wanted, choice->counter);
	array_finish(&choices);

	if (!check_blocks(sampled, &wanted, problem) || !check_sets(sampled, &wanted, problem))
		return false;
	if (source->is_fixed_while_open && sampled->planned.period_ns &&
	    !demand_covers(&sampled->planned, &wanted))
		return problem_set(problem, false,
				   "the driver of GPU %u cannot add to the %s without a gap in the "
				   "recordings that use them. Choose among theirs, or stop those "
				   "in `gputap status`",
				   source->gpu->id, source->name);
	return true;
}

bool admission_check(struct counter_selection *selection, struct problem *problem)
{
	array_for_each(struct sampled_device *, device, inventory_devices(selection->inventory)) {
		if (!selection_has_gpu(selection, (*device)->gpu->id))
			continue;
		for (size_t i = 0; i < (*device)->source_count; i++) {
			if (!check_source(selection, &(*device)->sources[i], problem))
				return false;
		}
	}
	return true;
}
