#include "probes/mali/product.h"

#include "base/util.h"

#define PRODUCT_KEY_MASK 0xf00f
#define UNKNOWN_PRODUCT_ID 0xffff

static const struct mali_product products[] = {
	{ 0x6000, G71, "Mali-G71" },     { 0x6001, G72, "Mali-G72" },
	{ 0x7000, G51, "Mali-G51" },     { 0x7001, G76, "Mali-G76" },
	{ 0x7002, G52, "Mali-G52" },     { 0x7003, G31, "Mali-G31" },
	{ 0x9000, G77, "Mali-G77" },     { 0x9001, G77, "Mali-G57" },
	{ 0x9002, G78, "Mali-G78" },     { 0x9003, G77, "Mali-G57" },
	{ 0x9004, G78, "Mali-G68" },     { 0x9005, G78, "Mali-G78AE" },
	{ 0xa002, G710, "Mali-G710" },   { 0xa003, G710, "Mali-G510" },
	{ 0xa004, G710, "Mali-G310" },   { 0xa007, G710, "Mali-G610" },
	{ 0xb002, G715, "Mali-G715" },   { 0xb003, G715, "Mali-G615" },
	{ 0xc000, G720, "Mali-G720" },   { 0xc001, G720, "Mali-G620" },
	{ 0xd000, G725, "Mali-G725" },   { 0xd001, G725, "Mali-G625" },
	{ 0xe000, G1, "Mali G1-Ultra" }, { 0xe001, G1, "Mali G1-Premium" },
	{ 0xe003, G1, "Mali G1-Pro" },
};

/* These go by another name when they are built with few cores. */
static const struct {
	uint32_t key;
	int below_cores;
	const char *name;
} small_products[] = {
	{ 0xb002, 7, "Mali-G615" },
	{ 0xc000, 6, "Mali-G620" },
	{ 0xd000, 6, "Mali-G625" },
};

/* T60x, T62x, T720 and T760. */
static const uint32_t other_block_order[] = { 0x6956, 0x0620, 0x0720, 0x0750 };

uint32_t mali_product_id(uint64_t gpu_id)
{
	if ((gpu_id >> 28 & 0xf) != 0xf)
		return gpu_id >> 16 & 0xffff;

	/* The wide form has a byte for each field. Cutting one short would name another GPU. */
	uint32_t architecture = (uint8_t)(gpu_id >> 56), product = (uint8_t)(gpu_id >> 32);
	return (architecture | product) > 0xf ? UNKNOWN_PRODUCT_ID : architecture << 12 | product;
}

const struct mali_product *mali_find_product(uint32_t product_id)
{
	for (size_t i = 0; i < ARRAY_LEN(products); i++) {
		if (products[i].key == (product_id & PRODUCT_KEY_MASK))
			return &products[i];
	}
	return NULL;
}

const char *mali_product_name(const struct mali_product *product,
			      const struct mali_hardware *hardware)
{
	for (size_t i = 0; i < ARRAY_LEN(small_products); i++) {
		if (small_products[i].key == product->key &&
		    __builtin_popcountll(hardware->core_mask) < small_products[i].below_cores)
			return small_products[i].name;
	}
	return product->name;
}

bool mali_can_be_decoded(const struct mali_hardware *hardware)
{
	for (size_t i = 0; i < ARRAY_LEN(other_block_order); i++) {
		if (hardware->product_id == other_block_order[i])
			return false;
	}
	return hardware->core_mask && hardware->l2_slices > 0 &&
	       hardware->l2_slices <= MALI_MAX_INSTANCES;
}

unsigned mali_bus_bytes(const struct mali_hardware *hardware)
{
	uint32_t log2_bits = hardware->l2_features >> 24;
	return log2_bits >= 5 && log2_bits <= 10 ? 1U << (log2_bits - 3) : 0;
}
