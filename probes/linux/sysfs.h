/* The shapes that values and folders take in sysfs. The parsers are for struct file_input. */
#ifndef PROBES_LINUX_SYSFS_H
#define PROBES_LINUX_SYSFS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Jetson Thor's GPU is on PCI, with a child device for each clock. This is the graphics clock's. */
#define SYSFS_THOR_GRAPHICS "gpu-gpc-0"

/* For a clock or a cap, where a driver's 0 means that it does not know. */
bool parse_positive(const char *text, int64_t *value);

/* The same for a clock in Hz, kHz or MHz, as vendors' kernels vary. It gives Hz. */
bool parse_clock(const char *text, int64_t *hz);

/* No GPU runs below 5 MHz or above 5 GHz, so the size of a clock tells its unit. */
double clock_in_hz(double clock);

/* For a sensor that reads 0 when it is not fitted. */
bool parse_nonzero(const char *text, int64_t *value);

/* Gives the path of the first entry of DEVICE_DIR/CLASS, such as "hwmon". False if it has none. */
bool sysfs_find_child(const char *device_dir, const char *class, char *folder, size_t size);

/* Whether every name in the folder is refused, so that nothing tells what it holds. */
bool sysfs_is_closed(const char *folder);

#endif
