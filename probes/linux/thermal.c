/* The temperature of a GPU on a system on a chip, from the thermal zones named after it. */
#include <fnmatch.h>
#include <string.h>

#include "base/clock.h"
#include "probes/linux/file_source.h"
#include "probes/offer.h"
#include "probes/probe.h"

#define THERMAL_CLASS "/sys/class/thermal"
#define MAX_ZONES 16
#define PERIOD_NS (100 * NS_PER_MS)

/* "gpu-thermal", "gpuss-0", "GPU-therm", "mtktsgpu"; Exynos and Tensor say "G3D". */
static const char *const gpu_zone_types[] = { "*gpu*", "g3d*" };

static bool is_gpu_zone(const char *zone)
{
	char type[64];
	root_read(type, sizeof(type), THERMAL_CLASS "/%s/type", zone);
	for (size_t i = 0; i < ARRAY_LEN(gpu_zone_types); i++) {
		if (fnmatch(gpu_zone_types[i], type, FNM_CASEFOLD) == 0)
			return true;
	}
	return false;
}

static void attach(struct gpu *gpu)
{
	/* A zone does not say which GPU it means, but it is not one on a card. */
	if (gpu->identity.pci_vendor || offered_role(gpu, ROLE_TEMPERATURE))
		return;

	struct source *source = file_source_create(gpu, "thermal", SOURCE_HARMLESS);
	source->min_period_ns = PERIOD_NS;
	struct array zones = { 0 };
	root_list(&zones, "thermal_zone*", THERMAL_CLASS);
	char names[MAX_ZONES * sizeof(", zone15")] = "";
	size_t count = 0;
	array_for_each(const struct root_entry, zone, &zones) {
		char name[8], path[2 * ROOT_PATH_MAX];
		format_into(name, sizeof(name), "zone%zu", count);
		format_into(path, sizeof(path), "%s/temp", zone->name);
		struct file_input input = { .name = name, .path = path };
		if (count == MAX_ZONES || !is_gpu_zone(zone->name) ||
		    !file_source_add(source, THERMAL_CLASS, &input, 1))
			continue;
		size_t used = strlen(names);
		format_into(names + used, sizeof(names) - used, "%s%s", count++ ? ", " : "", name);
	}
	array_finish(&zones);

	char formula[sizeof(names) + 16];
	format_into(formula, sizeof(formula), "max(%s) / 1000", names);
	struct counter_spec temperature = {
		NAME_TEMPERATURE, "The hottest of the GPU's thermal zones.",
		UNIT_CELSIUS,     GROUP_SYSTEM,
		formula,          COUNTER_DEFAULT,
	};
	if (count > 0)
		source_add_counters(source, &temperature, 1);
	else
		source_destroy(source);
}

const struct probe thermal_probe = { .attach = attach };
