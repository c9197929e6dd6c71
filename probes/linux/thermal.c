/* The temperature of a GPU on a system on a chip, from the thermal zones named after it. */
#include <errno.h>

#include "base/clock.h"
#include "base/parse.h"
#include "probes/linux/file_source.h"
#include "probes/linux/sysfs.h"
#include "probes/offer.h"
#include "probes/probe.h"

#define SOURCE_NAME "thermal"
#define THERMAL_CLASS "/sys/class/thermal"
#define MAX_ZONES 16
#define LOWEST_READING_MC (-100000)
#define PERIOD_NS (100 * NS_PER_MS)

/* "gpu-thermal", "gpuss-0", "GPU-therm", "mtktsgpu"; Exynos and Tensor say "G3D". */
static const char *const gpu_zone_types[] = { "*gpu*", "g3d*", NULL };

static const struct counter_spec counters[] = {
	{ NAME_TEMPERATURE, "The hottest of the GPU's thermal zones.", UNIT_CELSIUS, GROUP_SYSTEM,
	  "hottest_mc / 1000", COUNTER_DEFAULT },
};

/* A sensor that is powered down reads 0, or a mark such as -127 or -274 degrees. */
static bool parse_temperature(const char *text, int64_t *mc)
{
	return parse_integer(text, mc) && *mc != 0 && *mc > LOWEST_READING_MC;
}

/* Returns -EACCES if a zone that may be the GPU's is closed, or else 0. */
static int add_zones(struct source *source)
{
	struct array zones = { 0 };
	bool is_closed = root_list(&zones, "thermal_zone*", THERMAL_CLASS) == -EACCES;
	size_t count = 0;
	array_for_each(const struct root_entry, zone, &zones) {
		char type[64], path[2 * ROOT_PATH_MAX];
		is_closed |= root_read(type, sizeof(type), THERMAL_CLASS "/%s/type", zone->name) ==
			     -EACCES;
		format_into(path, sizeof(path), "%s/temp", zone->name);
		struct file_input input = { "hottest_mc", path, .parse = parse_temperature,
					    .choice = FILE_HIGHEST };
		if (count < MAX_ZONES && matches_any_glob(type, gpu_zone_types))
			count += file_source_add(source, THERMAL_CLASS, &input, 1);
	}
	array_finish(&zones);
	return is_closed ? -EACCES : 0;
}

static void attach(struct gpu *gpu)
{
	/* A zone does not say which GPU it means, but it is not one on a card. */
	bool is_card = gpu->identity.pci_vendor &&
		       root_access("%s/" SYSFS_THOR_GRAPHICS, gpu->identity.device_dir) < 0;
	if (is_card || offered_role(gpu, ROLE_TEMPERATURE))
		return;

	struct source *source = file_source_create(gpu, SOURCE_NAME, SOURCE_HARMLESS);
	source->min_period_ns = PERIOD_NS;
	int error = add_zones(source);
	if (!offer_counters(source, counters, ARRAY_LEN(counters)))
		offer_explain(gpu, ROLE_TEMPERATURE, SOURCE_NAME,
			      error ? "the zones in " THERMAL_CLASS " are closed to this user"
				    : "no zone in " THERMAL_CLASS " is named after the GPU");
}

const struct probe thermal_probe = { .attach = attach };
