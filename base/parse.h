/* Numbers as people and the kernel write them. White space around them is allowed. */
#ifndef BASE_PARSE_H
#define BASE_PARSE_H

#include <stdbool.h>
#include <stdint.h>

/* A whole decimal number with nothing after it. */
bool parse_integer(const char *text, int64_t *value);

/* "100us", "10ms", "1.5s", "20m", "2h". The unit is required. */
bool parse_duration(const char *text, int64_t *ns);

/* "4096", "64K", "500MB", "2GiB". Every multiple is a power of 1024. */
bool parse_size(const char *text, int64_t *bytes);

/* Returns what follows the number, or NULL if the text does not start with one. */
const char *parse_leading_integer(const char *text, int64_t *value);

#endif
