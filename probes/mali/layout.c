#include "probes/mali/layout.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"
#include "probes/mali/table.h"
#include "probes/offer.h"

static const char *const block_names[MALI_BLOCK_COUNT] = { "FRONTEND", "TILER", "MEMORY",
							   "SHADER" };

/* An input without a name is for a raw counter. */
static int add_input(struct source *source, const struct mali_hardware *hardware, const char *name,
		     enum mali_block block, uint32_t index)
{
	if (index < MALI_HEADER_SIZE || index >= hardware->block_sizes[block])
		return -ENOENT;
	struct source_input input = { INPUT_TOTAL, .tag = MALI_TAG(block, index) };
	return name ? source_add_input(source, name, input) : offer_raw_input(source, input);
}

static const struct mali_definition *find_definition(const struct mali_row *row,
						     enum mali_layout layout)
{
	for (size_t i = 0; i < MALI_MAX_DEFINITIONS; i++) {
		const struct mali_definition *definition = &row->definitions[i];
		if ((definition->formula || definition->index) && definition->first <= layout &&
		    layout <= definition->last)
			return definition;
	}
	return NULL;
}

/* False if the GPU lacks something that the row needs. */
static bool define_id(struct source *source, const struct mali_hardware *hardware, const char *id,
		      const struct mali_definition *definition)
{
	if (definition->formula)
		return source_define(source, id, definition->formula);
	if (!definition->shift)
		return add_input(source, hardware, id, definition->block, definition->index) >= 0;

	char steps[64], formula[80];
	format_into(steps, sizeof(steps), "%s_steps", id);
	format_into(formula, sizeof(formula), "%d * %s", 1 << definition->shift, steps);
	add_input(source, hardware, steps, definition->block, definition->index);
	return source_define(source, id, formula);
}

static void add_counter(struct source *source, const struct mali_row *row)
{
	char formula[64];
	bool is_rate = row->unit == PER_SECOND(row->unit & 0xff);
	format_into(formula, sizeof(formula), "%s%s", row->id, is_rate ? " / t" : "");
	struct counter_spec spec = { row->name,   row->description, row->unit,
				     row->groups, formula,          row->flags };
	source_add_counters(source, &spec, 1);
}

void mali_add_layout(struct source *source, const struct mali_hardware *hardware,
		     enum mali_layout layout)
{
	static const struct mali_row *const tables[] = {
		mali_frontend_rows, mali_geometry_rows, mali_shader_rows, mali_fragment_rows,
		mali_texture_rows,  mali_rays_rows,     mali_memory_rows,
	};

	source_define_number(source, "cores", __builtin_popcountll(hardware->core_mask));
	source_define_number(source, "l2_slices", hardware->l2_slices);
	if (mali_bus_bytes(hardware))
		source_define_number(source, "bus_bytes", mali_bus_bytes(hardware));

	for (size_t i = 0; i < ARRAY_LEN(tables); i++) {
		for (const struct mali_row *row = tables[i]; row->id; row++) {
			const struct mali_definition *definition = find_definition(row, layout);
			if (definition && define_id(source, hardware, row->id, definition) &&
			    row->name)
				add_counter(source, row);
		}
	}
}

int mali_add_raw_input(struct source *source, const struct mali_hardware *hardware,
		       const char *block_name, unsigned index)
{
	enum mali_block block = 0;
	while (block < MALI_BLOCK_COUNT && strcmp(block_names[block], block_name) != 0)
		block++;
	return block < MALI_BLOCK_COUNT ? add_input(source, hardware, NULL, block, index) : -ENOENT;
}
