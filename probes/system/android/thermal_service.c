/* Heat as Android's thermal service reports it. Stock policy closes the zones to the shell. */
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "probes/offer.h"
#include "probes/probe.h"
#include "probes/system/android/dumps.h"
#include "probes/system/android/dumpsys.h"

#define SOURCE_NAME "thermalservice"

/* Each dump makes the HAL read all its sensors. */
#define PERIOD_NS (2 * NS_PER_S)

enum reading_tag {
	TAG_STATUS,
	TAG_GPU,
	TAG_SKIN,
};

static const struct counter_spec gpu_counters[] = {
	{ NAME_TEMPERATURE, "The hottest GPU sensor of Android's thermal service.", UNIT_CELSIUS,
	  GROUP_SYSTEM, "gpu_celsius", COUNTER_DEFAULT },
};

static const struct counter_spec system_counters[] = {
	{ NAME_THERMAL_STATUS,
	  "How hard Android throttles, from 0 (not at all) to 6 (shutting down).", UNIT_NONE,
	  GROUP_SYSTEM, "status", COUNTER_DEFAULT },
	{ "Skin temperature", "The hottest place on the device's case.", UNIT_CELSIUS, GROUP_SYSTEM,
	  "skin_celsius", COUNTER_DEFAULT },
};

static int read_dump(struct source *source, const struct source_request *request,
		     struct sample *sample)
{
	struct array *text = source->data;
	int error = dumpsys_run(text, SOURCE_NAME, NULL, NULL);
	if (error)
		return error;
	struct thermal_dump dump = dump_parse_thermal(text->data);
	const double levels[] = {
		[TAG_STATUS] = dump.status,
		[TAG_GPU] = dump.gpu_celsius,
		[TAG_SKIN] = dump.skin_celsius,
	};
	for (size_t i = 0; i < request->count; i++) {
		double level = levels[request->tags[i]];
		if (isnan(level))
			sample->gap_reason = "Android's thermal service has no such sensor";
		else
			sample->values[request->inputs[i]].level = level;
	}
	return 0;
}

static void destroy(struct source *source)
{
	array_finish(source->data);
	free(source->data);
}

static const struct source_ops ops = { .read = read_dump, .destroy = destroy };

static void add_input(struct source *source, const char *name, enum reading_tag tag)
{
	source->min_period_ns = PERIOD_NS;
	source->is_slow = true;
	source_add_input(source, name, (struct source_input){ .kind = INPUT_LEVEL, .tag = tag });
}

static void attach(struct gpu *gpu)
{
	if (offered_role(gpu, ROLE_TEMPERATURE) || !dumpsys_is_open())
		return;
	struct array *text = xcalloc(1, sizeof(*text));
	struct source *source = source_create(gpu, SOURCE_NAME, &ops, text);
	if (dumpsys_run(text, SOURCE_NAME, NULL, NULL) == 0 &&
	    !isnan(dump_parse_thermal(text->data).gpu_celsius))
		add_input(source, "gpu_celsius", TAG_GPU);
	if (!offer_counters(source, gpu_counters, ARRAY_LEN(gpu_counters)))
		offer_explain(gpu, ROLE_TEMPERATURE, SOURCE_NAME,
			      "neither an open thermal zone nor Android's thermal service has it");
}

static void attach_system(struct array *sources)
{
	if (!dumpsys_is_open())
		return;
	struct source *source =
		source_create_in(sources, SOURCE_NAME, &ops, xcalloc(1, sizeof(struct array)));
	add_input(source, "status", TAG_STATUS);
	add_input(source, "skin_celsius", TAG_SKIN);
	offer_counters(source, system_counters, ARRAY_LEN(system_counters));
}

const struct probe thermal_service_probe = { .attach = attach, .attach_system = attach_system };
