#include "probes/linux/device.h"

#include <stdlib.h>
#include <string.h>

#include "probes/linux/pci_names.h"

#define UEVENT_MAX 2048

static bool uevent_value(const char *uevent, const char *key, char *value, size_t size)
{
	size_t key_length = strlen(key);
	for (const char *line = uevent; *line; line += strspn(line, "\r\n")) {
		size_t length = strcspn(line, "\r\n");
		if (strncmp(line, key, key_length) == 0 && line[key_length] == '=') {
			format_into(value, size, "%.*s", (int)(length - key_length - 1),
				    line + key_length + 1);
			return true;
		}
		line += length;
	}
	return false;
}

void device_identify(struct gpu_identity *identity, const char *device_dir)
{
	struct gpu_identity found = { 0 };
	format_into(found.device_dir, sizeof(found.device_dir), "%s", device_dir);
	char uevent[UEVENT_MAX], pci_id[16];
	root_read(uevent, sizeof(uevent), "%s/uevent", device_dir);

	if (!uevent_value(uevent, "DRIVER", found.driver, sizeof(found.driver)))
		root_link_name(found.driver, sizeof(found.driver), "%s/driver", device_dir);
	if (!uevent_value(uevent, "PCI_SLOT_NAME", found.bus_id, sizeof(found.bus_id)))
		root_link_name(found.bus_id, sizeof(found.bus_id), "%s", device_dir);
	if (uevent_value(uevent, "PCI_ID", pci_id, sizeof(pci_id))) {
		char *end;
		found.pci_vendor = (uint16_t)strtoul(pci_id, &end, 16);
		found.pci_device = (uint16_t)strtoul(end + (*end == ':'), NULL, 16);
	}
	*identity = found;
}

void device_name_gpu(struct gpu_identity *identity)
{
	if (!identity->name[0] && identity->pci_vendor)
		pci_name_gpu(identity);
	if (identity->name[0])
		return;
	/* Samsung's kernels name the Xclipse here. Its device tree only says "samsung-sgpu". */
	if (strcmp(identity->driver, "sgpu") == 0 &&
	    root_read(identity->name, sizeof(identity->name), "/sys/kernel/gpu/gpu_model") > 0)
		return;
	char uevent[UEVENT_MAX];
	root_read(uevent, sizeof(uevent), "%s/uevent", identity->device_dir);
	if (!uevent_value(uevent, "OF_COMPATIBLE_0", identity->name, sizeof(identity->name)))
		format_into(identity->name, sizeof(identity->name), "%s GPU", identity->driver);
}
