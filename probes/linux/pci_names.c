#include "probes/linux/pci_names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define PCI_VENDOR_AMD 0x1002

static const struct {
	uint16_t id;
	const char *name;
} pci_vendors[] = {
	{ PCI_VENDOR_AMD, "AMD" },
	{ 0x10de, "NVIDIA" },
	{ 0x8086, "Intel" },
};

static const char *const pci_id_lists[] = { "/usr/share/hwdata/pci.ids",
					    "/usr/share/misc/pci.ids" };

/* Lines such as "67DF,\tE7,\tRadeon RX 580 Series". One chip is sold under many names. */
static bool find_amd_name(struct gpu_identity *identity)
{
	char revision[16], key[16], line[256];
	if (root_read(revision, sizeof(revision), "%s/revision", identity->device_dir) <= 0)
		return false;
	FILE *list = fopen("/usr/share/libdrm/amdgpu.ids", "re");
	if (!list)
		return false;
	format_into(key, sizeof(key), "%04X,\t%02lX,", identity->pci_device,
		    strtoul(revision, NULL, 16));
	while (!identity->name[0] && fgets(line, sizeof(line), list)) {
		if (strncmp(line, key, strlen(key)) == 0)
			format_into(identity->name, sizeof(identity->name), "%s",
				    text_trim(line + strlen(key)));
	}
	fclose(list);
	return identity->name[0];
}

/* A vendor's line is followed by one indented line for each of its devices. */
static bool find_pci_name(struct gpu_identity *identity, const char *vendor, const char *path)
{
	FILE *list = fopen(path, "re");
	if (!list)
		return false;
	char vendor_key[8], device_key[8], line[256];
	format_into(vendor_key, sizeof(vendor_key), "%04x ", identity->pci_vendor);
	format_into(device_key, sizeof(device_key), "\t%04x ", identity->pci_device);
	bool in_vendor = false;
	while (!identity->name[0] && fgets(line, sizeof(line), list)) {
		if (line[0] != '\t' && line[0] != '#')
			in_vendor = strncmp(line, vendor_key, strlen(vendor_key)) == 0;
		else if (in_vendor && strncmp(line, device_key, strlen(device_key)) == 0)
			format_into(identity->name, sizeof(identity->name), "%s %s", vendor,
				    text_trim(line + strlen(device_key)));
	}
	fclose(list);
	return identity->name[0];
}

void pci_name_gpu(struct gpu_identity *identity)
{
	const char *vendor = identity->driver;
	for (size_t i = 0; i < ARRAY_LEN(pci_vendors); i++) {
		if (pci_vendors[i].id == identity->pci_vendor)
			vendor = pci_vendors[i].name;
	}
	if (identity->pci_vendor == PCI_VENDOR_AMD && find_amd_name(identity))
		return;
	for (size_t i = 0; i < ARRAY_LEN(pci_id_lists); i++) {
		if (find_pci_name(identity, vendor, pci_id_lists[i]))
			return;
	}
	format_into(identity->name, sizeof(identity->name), "%s GPU %04x:%04x", vendor,
		    identity->pci_vendor, identity->pci_device);
}
