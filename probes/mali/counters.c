#include "probes/mali/counters.h"

#include <string.h>

#include "base/clock.h"
#include "probes/mali/layout.h"

/* The hardware stops counting at 32 bits, and some counters rise by several each cycle. */
#define LONGEST_PERIOD_NS (500 * NS_PER_MS)

bool mali_add_counters(struct source *source, const struct mali_hardware *hardware)
{
	if (!mali_can_be_decoded(hardware)) {
		gpu_add_obstacle(source->gpu, source->name, NULL,
				 "the order of counter blocks on Mali product 0x%04x is not known",
				 hardware->product_id);
		return false;
	}
	source->max_period_ns = LONGEST_PERIOD_NS;

	const struct mali_product *product = mali_find_product(hardware->product_id);
	if (!product) {
		gpu_add_obstacle(source->gpu, source->name,
				 "choose counters by number, as in --counters raw.SHADER.4",
				 "there is no table of counters for Mali product 0x%04x",
				 hardware->product_id);
		return true;
	}
	/* One product id can be sold under several names, which the driver tells apart. */
	struct gpu_identity *identity = &source->gpu->identity;
	char name[sizeof(identity->name)];
	format_into(name, sizeof(name), "%s",
		    strncmp(identity->name, "Mali-", 5) == 0
			    ? identity->name
			    : mali_product_name(product, hardware));
	format_into(identity->name, sizeof(identity->name), "%s MC%d", name,
		    __builtin_popcountll(hardware->core_mask));
	mali_add_layout(source, hardware, product->layout);
	return true;
}
