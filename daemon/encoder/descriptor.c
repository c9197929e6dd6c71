#include "daemon/encoder/descriptor.h"

#include "protos/optional.h"

#define GROUP_BITS 8

static Perfetto__GpuCounterDescriptor__Spec *build_spec(struct pool *pool,
							const struct counter_choice *choice)
{
	const struct counter_spec *from = &choice->counter->spec;
	Perfetto__GpuCounterDescriptor__Spec *spec = pool_alloc(pool, 1, sizeof(*spec));
	perfetto__gpu_counter_descriptor__spec__init(spec);
	SET_OPTIONAL(spec, counter_id, choice->id);
	SET_OPTIONAL(spec, select_by_default, (from->flags & COUNTER_DEFAULT) != 0);
	spec->name = (char *)from->name;
	spec->description = (char *)from->description;
	struct counter_key *key = pool_alloc(pool, 1, sizeof(*key));
	*key = counter_key_of_name(from->name);
	spec->gputap_key = key->text;
	if (choice_is_rate(choice))
		SET_OPTIONAL(spec, gputap_is_rate, true);

	double peak = choice->counter->peak;
	if (peak > 0 && peak < 0x1p62 && peak == (double)(int64_t)peak) {
		spec->peak_value_case =
			PERFETTO__GPU_COUNTER_DESCRIPTOR__SPEC__PEAK_VALUE_INT_PEAK_VALUE;
		spec->int_peak_value = (int64_t)peak;
	} else if (peak > 0) {
		spec->peak_value_case =
			PERFETTO__GPU_COUNTER_DESCRIPTOR__SPEC__PEAK_VALUE_DOUBLE_PEAK_VALUE;
		spec->double_peak_value = peak;
	}

	spec->numerator_units = pool_alloc(pool, UNIT_PARTS, sizeof(int32_t));
	spec->n_numerator_units = unit_numerators(from->unit, spec->numerator_units);
	spec->denominator_units = pool_alloc(pool, UNIT_PARTS, sizeof(int32_t));
	spec->n_denominator_units = unit_denominators(from->unit, spec->denominator_units);

	spec->groups = pool_alloc(pool, GROUP_BITS, sizeof(int32_t));
	for (int32_t group = 0; group < GROUP_BITS; group++) {
		if (from->groups & 1U << group)
			spec->groups[spec->n_groups++] = group;
	}
	return spec;
}

static bool uses_block(const struct counter_choice *choice, unsigned block)
{
	array_for_each(const unsigned, input, &choice->counter->formula.inputs) {
		if (source_input(choice->source, *input)->block == block)
			return true;
	}
	return false;
}

static void add_blocks(struct pool *pool, const struct source *source, const struct array *choices,
		       struct array *blocks)
{
	unsigned number = 0;
	array_for_each(const struct counter_block, from, &source->blocks) {
		Perfetto__GpuCounterDescriptor__Block *block = pool_alloc(pool, 1, sizeof(*block));
		perfetto__gpu_counter_descriptor__block__init(block);
		block->name = (char *)from->name;
		block->description = (char *)from->description;
		if (from->capacity != COUNTER_SET)
			SET_OPTIONAL(block, block_capacity, from->capacity);
		SET_OPTIONAL(block, block_id, (uint32_t)array_count(blocks, void *));

		number++;
		block->counter_ids = pool_alloc(pool, array_count(choices, struct counter_choice),
						sizeof(uint32_t));
		array_for_each(const struct counter_choice, choice, choices) {
			if (choice->source == source && uses_block(choice, number))
				block->counter_ids[block->n_counter_ids++] = choice->id;
		}
		if (block->n_counter_ids)
			array_add_pointer(blocks, block);
	}
}

Perfetto__GpuCounterDescriptor *descriptor_build(struct pool *pool, const struct array *choices)
{
	Perfetto__GpuCounterDescriptor *descriptor = pool_alloc(pool, 1, sizeof(*descriptor));
	perfetto__gpu_counter_descriptor__init(descriptor);
	SET_OPTIONAL(descriptor, min_sampling_period_ns, MIN_PERIOD_NS);
	SET_OPTIONAL(descriptor, max_sampling_period_ns, MAX_PERIOD_NS);
	SET_OPTIONAL(descriptor, supports_counter_names, true);
	SET_OPTIONAL(descriptor, supports_counter_name_globs, true);

	struct array blocks = { 0 };
	const struct source *previous = NULL;
	descriptor->specs =
		pool_alloc(pool, array_count(choices, struct counter_choice), sizeof(void *));
	array_for_each(const struct counter_choice, choice, choices) {
		descriptor->specs[descriptor->n_specs++] = build_spec(pool, choice);
		if (choice->source != previous)
			add_blocks(pool, choice->source, choices, &blocks);
		previous = choice->source;
	}
	descriptor->blocks = pool_adopt_pointers(pool, &blocks, &descriptor->n_blocks);
	return descriptor;
}
