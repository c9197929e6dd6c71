#include "probes/amd/amdgpu.h"

/* Chips too old to list their parts in sysfs. */
static const struct {
	uint16_t first_device, last_device;
	int64_t gfx;
} old_chips[] = {
	{ 0x67c0, 0x67ff, GFX(8, 0) }, /* Polaris 10 and 11 */
	{ 0x6920, 0x699f, GFX(8, 0) }, /* Tonga, Vega M and Polaris 12 */
	{ 0x7300, 0x730f, GFX(8, 0) }, /* Fiji */
	{ 0x6860, 0x687f, GFX(9, 0) }, /* Vega 10 */
	{ 0x66a0, 0x66af, GFX(9, 0) }, /* Vega 20 */
};

/* An ioctl would give the version too, but that wakes the GPU. */
int64_t amdgpu_gfx_version(const struct gpu_identity *identity)
{
	int64_t major, minor;
	const char *device = identity->device_dir;
	if (root_read_integer(&major, "%s/ip_discovery/die/0/GC/0/major", device) == 0 &&
	    root_read_integer(&minor, "%s/ip_discovery/die/0/GC/0/minor", device) == 0)
		return GFX((uint8_t)major, (uint8_t)minor);
	for (size_t i = 0; i < ARRAY_LEN(old_chips); i++) {
		if (identity->pci_device >= old_chips[i].first_device &&
		    identity->pci_device <= old_chips[i].last_device)
			return old_chips[i].gfx;
	}
	return GFX_UNKNOWN;
}
