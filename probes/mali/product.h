/* Which Mali this is, and how much of it there is. Both drivers report the same registers. */
#ifndef PROBES_MALI_PRODUCT_H
#define PROBES_MALI_PRODUCT_H

#include <stdbool.h>
#include <stdint.h>

/* The counter layouts of Arm's database, ordered so that most counters span one range of them. */
enum mali_layout {
	G71, /* Bifrost */
	G72,
	G51,
	G31,
	G52,
	G76,
	G77, /* Valhall, with a Job Manager */
	G78,
	G710, /* Valhall, with a Command Stream Frontend */
	G715,
	G720, /* 5th generation */
	G725,
	G1,
};

enum mali_block {
	MALI_FRONTEND,
	MALI_TILER,
	MALI_MEMORY,
	MALI_SHADER,
	MALI_BLOCK_COUNT,
};

#define MALI_MAX_INSTANCES 64 /* of one block; a core mask has no more bits */
#define MALI_MAX_BLOCK_SIZE 128
#define MALI_HEADER_SIZE 4 /* the first values of a block are not counters */

struct mali_hardware {
	uint32_t product_id; /* the top half of a 32-bit GPU_ID, such as 0xa867 */
	uint64_t core_mask;  /* may have holes */
	uint32_t l2_slices;
	uint32_t l2_features;
	uint32_t block_sizes[MALI_BLOCK_COUNT]; /* in values, as the driver hands them over */
};

struct mali_product {
	uint32_t key; /* architecture and product, without the revisions between them */
	enum mali_layout layout;
	const char *name;
};

/* The product id in a GPU_ID register of either width. */
uint32_t mali_product_id(uint64_t gpu_id);

/* Returns NULL for a product that has no table. */
const struct mali_product *mali_find_product(uint32_t product_id);

/* As Arm's driver names it, but never as an Immortalis, which also depends on ray tracing. */
const char *mali_product_name(const struct mali_product *product,
			      const struct mali_hardware *hardware);

/* False for the first Midgard GPUs, which order their blocks differently, and for nonsense. */
bool mali_can_be_decoded(const struct mali_hardware *hardware);

/* Returns 0 if the register holds no plausible width. */
unsigned mali_bus_bytes(const struct mali_hardware *hardware);

#endif
