/* Makes a source's inputs and counters from the rows of table.h that one layout has. */
#ifndef PROBES_MALI_LAYOUT_H
#define PROBES_MALI_LAYOUT_H

#include "probes/mali/product.h"
#include "probes/source.h"

/* An input's tag is its place in a dump. */
#define MALI_TAG(block, index) ((uint32_t)(block) << 8 | (index))
#define MALI_TAG_BLOCK(tag) ((tag) >> 8)
#define MALI_TAG_INDEX(tag) ((tag)&0xff)
#define MALI_TAG_CLOCK MALI_TAG(MALI_BLOCK_COUNT, 0) /* the cycles of wall time; see dump.h */

/* Formulas that are added afterwards may use the rows' ids. */
void mali_add_layout(struct source *source, const struct mali_hardware *hardware,
		     enum mali_layout layout);

/* Finds or adds the input for "raw.BLOCK.INDEX", as source_ops.add_raw does. */
int mali_add_raw_input(struct source *source, const struct mali_hardware *hardware,
		       const char *block, unsigned index);

#endif
