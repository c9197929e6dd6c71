#include "probes/linux/runtime_pm.h"

#include <fcntl.h>
#include <string.h>

#include "base/clock.h"

#define PAUSE_AFTER_NS NS_PER_S
#define LONGEST_AUTOSUSPEND_MS 10000 /* i915's; assumed where the driver names none */

void runtime_pm_init(struct gpu_power *power, const struct gpu_identity *identity)
{
	const char *device = identity->device_dir;
	*power = (struct gpu_power){ .status_fd = -1 };
	char text[32];
	if (!device[0] || root_read(text, sizeof(text), "%s/power/runtime_status", device) < 0 ||
	    strcmp(text, "unsupported") == 0)
		return;
	power->status_fd = root_open(O_RDONLY, "%s/power/runtime_status", device);

	root_read(text, sizeof(text), "%s/power/control", device);
	int64_t delay_ms;
	if (root_read_integer(&delay_ms, "%s/power/autosuspend_delay_ms", device) < 0)
		delay_ms = LONGEST_AUTOSUSPEND_MS;
	if (strcmp(text, "auto") == 0 && delay_ms >= 0) {
		power->pause_after_ns = PAUSE_AFTER_NS;
		power->autosuspend_ns = MAX(MIN(delay_ms, INT32_MAX), 1) * NS_PER_MS;
	}
}

bool runtime_pm_parse_awake(const char *status, int64_t *awake)
{
	*awake = strcmp(status, "suspended") != 0 && strcmp(status, "suspending") != 0;
	return status[0] != '\0';
}

bool gpu_is_suspended(const struct gpu *gpu)
{
	char status[32];
	int64_t awake;
	return gpu->power.status_fd >= 0 &&
	       reread_text(gpu->power.status_fd, status, sizeof(status)) > 0 &&
	       runtime_pm_parse_awake(status, &awake) && !awake;
}

bool gpu_drives_display(const struct gpu *gpu)
{
	const char *card = gpu->identity.card_dir;
	struct array connectors = { 0 };
	bool is_lit = false;
	if (card[0])
		root_list(&connectors, "card*-*", "%s", card);
	array_for_each(struct root_entry, connector, &connectors) {
		char enabled[16], dpms[16];
		root_read(enabled, sizeof(enabled), "%s/%s/enabled", card, connector->name);
		root_read(dpms, sizeof(dpms), "%s/%s/dpms", card, connector->name);
		is_lit |= strcmp(enabled, "enabled") == 0 && strcmp(dpms, "Off") != 0;
	}
	array_finish(&connectors);
	return is_lit;
}
