/*
 * The counters of Arm's database that are meant for application developers, a row for each. A row
 * says where the counter is, or what it is made of, on each range of layouts that has it.
 */
#ifndef PROBES_MALI_TABLE_H
#define PROBES_MALI_TABLE_H

#include "probes/counter.h"
#include "probes/mali/product.h"

#define MALI_MAX_DEFINITIONS 5

struct mali_definition {
	/* May use the ids of earlier rows, `cores`, `l2_slices` and `bus_bytes`. */
	const char *formula;
	uint8_t first, last;  /* enum mali_layout */
	uint8_t block, index; /* without a formula; the index of an unused definition is 0 */
	uint8_t shift;        /* the hardware counts in steps of this power of two */
};

/* An id stands for an amount in the interval. A unit with seconds makes a rate of that. */
struct mali_row {
	const char *id;   /* Arm's, without the "Mali" in front, or in lower case our own */
	const char *name; /* NULL for a term that only formulas use */
	const char *description;
	uint32_t unit, groups, flags;
	struct mali_definition definitions[MALI_MAX_DEFINITIONS];
};

/* clang-format off */
#define AT(first, last, block, index) { NULL, first, last, MALI_##block, index, 0 }
#define SHIFTED(first, last, block, index, shift) { NULL, first, last, MALI_##block, index, shift }
#define IS(first, last, formula) { formula, first, last, 0, 0, 0 }

#define PER_SECOND(unit) ((unit) | PER(UNIT_SECOND))

#define ARM(id, name, unit, groups, text, ...) \
	{ #id, name, text " (Mali" #id ")", unit, groups, COUNTER_ON_REQUEST, { __VA_ARGS__ } }
#define DEFAULT(id, name, unit, groups, text, ...) \
	{ #id, name, text " (Mali" #id ")", unit, groups, COUNTER_DEFAULT, { __VA_ARGS__ } }
#define OWN(id, name, unit, groups, text, ...) \
	{ #id, name, text, unit, groups, COUNTER_ON_REQUEST, { __VA_ARGS__ } }
#define TERM(id, ...) { #id, NULL, NULL, 0, 0, 0, { __VA_ARGS__ } }
/* clang-format on */

/* In the order in which they build on one another. Each ends with a row that has no id. */
extern const struct mali_row mali_frontend_rows[], mali_geometry_rows[], mali_shader_rows[],
	mali_fragment_rows[], mali_texture_rows[], mali_rays_rows[], mali_memory_rows[];

#endif
