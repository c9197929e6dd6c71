/* A growable block of bytes that holds items of one type. All zeros is an empty array. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

struct array {
	void *data;
	size_t size; /* in bytes */
	size_t capacity;
};

#define array_count(array, type) ((array)->size / sizeof(type))

/* Declares `item` as a pointer to each element in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses. */
#define array_for_each(type, item, array) \
	for (type *item = (array)->data; \
	     item && (const char *)item < (const char *)(array)->data + (array)->size; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Adds `size` zeroed bytes and returns them. Growing moves the earlier items. */
void *array_add(struct array *array, size_t size) __attribute__((returns_nonnull));
void array_append(struct array *array, const void *data, size_t size);

/* For arrays of char. The terminating zero is left out. */
void array_append_text(struct array *array, const char *text);

/* Adds a zeroed item of `size` bytes before the one at `index`, and returns it. */
void *array_insert(struct array *array, size_t index, size_t size);

/*
 * In a sorted array of items of `size` bytes, the index of the first that is not before the key,
 * which is the number of items if all are.
 */
size_t array_find_place(const struct array *array, size_t size, const void *key,
			bool (*is_before)(const void *item, const void *key));

/* Removes `size` bytes at `item`, keeping the order of the rest. */
void array_remove(struct array *array, void *item, size_t size);

/* For arrays of pointers. */
void array_add_pointer(struct array *array, const void *pointer);
void array_remove_pointer(struct array *array, const void *pointer);

/* Frees the memory and leaves an empty array. */
void array_finish(struct array *array);

#endif
