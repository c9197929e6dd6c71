/*
 * Amounts with units, as people type and read them. kB, MB and GB are powers of 1000, and KiB, MiB
 * and GiB of 1024. A bare K, M or G is a power of 1024 for an amount of bytes, as in systemd and
 * coreutils, and of 1000 for anything else. Letter case and white space around a unit do not count.
 */
#ifndef BASE_QUANTITY_H
#define BASE_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

/* "100us", "10ms", "1.5s", "20m", "2h". The unit is required. */
bool parse_duration(const char *text, int64_t *ns);

/* "4096", "64K", "500MB", "2GiB". */
bool parse_size(const char *text, int64_t *bytes);

/*
 * What one `typed` is worth in `unit`, which is spelt as Perfetto prints it: 1e6 for "MB/s" in
 * "B/s". An empty `typed` is the unit itself. Returns 0 if the two measure different things.
 */
double quantity_factor(const char *typed, const char *unit);

/* A multiple of a unit that suits values up to some size. */
struct scale {
	double divisor;
	char unit[40];
};

/* 850e6 "Hz" is best shown in "MHz", and 2e6 "Pixel/s" in "M Pixel/s". */
struct scale quantity_scale(double largest, const char *unit);

/* Text that lives until the end of the calling expression. NaN is "-". */
struct pretty {
	char text[48];
};

struct pretty pretty_number(double value);                     /* "850", "16.7", "0.042" */
struct pretty pretty_quantity(double value, const char *unit); /* "850 MHz" */
struct pretty pretty_duration(int64_t ns);                     /* "1.5 s", "20 min" */
struct pretty pretty_size(double bytes);                       /* "512 MiB" */

#endif
