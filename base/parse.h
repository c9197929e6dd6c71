/* Whole numbers as people and the kernel write them. White space around them is allowed. */
#ifndef BASE_PARSE_H
#define BASE_PARSE_H

#include <stdbool.h>
#include <stdint.h>

/* A whole decimal number with nothing after it. */
bool parse_integer(const char *text, int64_t *value);

/* Returns what follows the number, or NULL if the text does not start with one. */
const char *parse_leading_integer(const char *text, int64_t *value);

#endif
