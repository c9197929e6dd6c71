/* Finds GPUs in /sys/class/drm. libdrm's own search needs /dev/dri and ignores --root. */
#include <stdlib.h>
#include <string.h>

#include "probes/linux/device.h"
#include "probes/linux/drm_drivers.h"
#include "probes/linux/hang_report.h"
#include "probes/probe.h"

#define DRM_CLASS "/sys/class/drm"
#define ADRENO_DRIVER "/sys/bus/platform/drivers/adreno"

#define PCI_CLASS_DISPLAY 0x03

/* Drivers and devices with a render node but no GPU behind it: displays, and other processors. */
static const char *const not_gpus[] = {
	"vgem",
	"faux_driver",
	"vkms",
	"evdi",
	"exynos-drm",
	"mediatek-drm",
	"rockchip-drm",
	"msm_drm",
	"omapdrm",
	"omapdss",
	"drm",
	"nv_platform",
	"display-subsystem",
	"*npu",
	"*vpu",
	"*dla",
	"zocl*",
	NULL,
};

/* msm's nodes belong to the display controller where there is one. */
static const char *const msm_parts[] = { "msm",  "adreno",   "msm_dpu", "msm_mdp",
					 "mdp4", "msm-mdss", NULL };

/* The clock and the power state are those of the Adreno's own device. */
static void move_to_adreno(struct gpu_identity *identity)
{
	if (root_find(identity->bus_id, sizeof(identity->bus_id), "[0-9a-f]*.*", ADRENO_DRIVER) > 0)
		format_into(identity->device_dir, sizeof(identity->device_dir), ADRENO_DRIVER "/%s",
			    identity->bus_id);
	format_into(identity->driver, sizeof(identity->driver), "msm");
}

/* False for a device that only drives displays. A partial copy of sysfs may not say. */
static bool find_render_node(struct gpu_identity *identity)
{
	char name[32];
	int count = root_find(name, sizeof(name), "renderD*", "%s/drm", identity->device_dir);
	if (count > 0)
		format_into(identity->node, sizeof(identity->node), "/dev/dri/%s", name);
	return count != 0;
}

/* A known driver decides, since Instinct cards are in the PCI class of accelerators. */
static bool is_gpu(const struct gpu_identity *identity)
{
	if (!identity->driver[0] || matches_any_glob(identity->driver, not_gpus) ||
	    matches_any_glob(identity->bus_id, not_gpus))
		return false;
	char class[16];
	return !identity->pci_vendor || drm_driver_find(identity->driver) ||
	       root_read(class, sizeof(class), "%s/class", identity->device_dir) <= 0 ||
	       strtoul(class, NULL, 16) >> 16 == PCI_CLASS_DISPLAY;
}

static bool identify_card(struct gpu_identity *identity, const char *card)
{
	char device_dir[ROOT_PATH_MAX];
	format_into(device_dir, sizeof(device_dir), DRM_CLASS "/%s/device", card);
	device_identify(identity, device_dir);
	format_into(identity->card_dir, sizeof(identity->card_dir), DRM_CLASS "/%s", card);

	if (!identity->bus_id[0])
		format_into(identity->bus_id, sizeof(identity->bus_id), "%s", card);
	if (!identity->driver[0] && root_access("%s/gpu_metrics", device_dir) == 0)
		format_into(identity->driver, sizeof(identity->driver), "amdgpu");
	if (!is_gpu(identity) || !find_render_node(identity))
		return false;

	if (matches_any_glob(identity->driver, msm_parts))
		move_to_adreno(identity);
	return true;
}

static void discover(struct array *identities)
{
	struct array cards = { 0 };
	root_list(&cards, "card*", DRM_CLASS);
	array_for_each(const struct root_entry, card, &cards) {
		struct gpu_identity identity;
		bool is_connector = strchr(card->name, '-');
		if (!is_connector && identify_card(&identity, card->name))
			probes_found(identities, &identity);
	}
	array_finish(&cards);
}

/* The GPU is named here, since discover runs too often to search the long lists of names. */
static void attach(struct gpu *gpu)
{
	device_name_gpu(&gpu->identity);
	hang_report_attach(gpu);
}

const struct probe drm_probe = { .discover = discover, .attach = attach };
