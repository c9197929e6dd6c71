#ifndef PROBES_LINUX_PCI_NAMES_H
#define PROBES_LINUX_PCI_NAMES_H

#include "probes/gpu.h"

/* Fills in an empty name from this system's lists of PCI ids, which are not under --root. */
void pci_name_gpu(struct gpu_identity *identity);

#endif
