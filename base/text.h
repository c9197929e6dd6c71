/* Keeps text from outside as text. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/util.h"

static inline bool is_space(char letter)
{
	return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

/* How much white space it starts with. */
static inline size_t text_indent(const char *text)
{
	size_t length = 0;
	while (is_space(text[length]))
		length++;
	return length;
}

/* Replaces each byte that is not part of valid UTF-8 with '?'. */
void text_make_utf8(char *text);

/* The same, and also for the characters that a terminal would act on. */
void text_make_printable(char *text);

/* If it starts with such a character, gives its code and returns its length. Else returns 0. */
size_t text_control_length(const char *text, uint32_t *code);

/* The number of characters in valid UTF-8. */
size_t text_width(const char *text);

/* Cuts white space off the end, and returns the first byte that is not white space. */
char *text_trim(char *text);

char *text_skip_byte_order_mark(char *text);

/* Adds an item to a list that the caller frees, after a comma unless *list is NULL. */
void text_add_to_list(char **list, const char *format, ...) PRINTF_LIKE(2);

#endif
