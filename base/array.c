#include "base/array.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"

static void *grow(struct array *array, size_t size)
{
	size_t needed = array->size + size;
	if (needed > array->capacity || !array->data) {
		array->capacity = MAX(needed, 2 * array->capacity);
		array->data = xreallocarray(array->data, array->capacity, 1);
	}
	array->size = needed;
	return (char *)array->data + needed - size;
}

void *array_add(struct array *array, size_t size)
{
	return memset(grow(array, size), 0, size);
}

void array_append(struct array *array, const void *data, size_t size)
{
	if (size > 0)
		memcpy(grow(array, size), data, size);
}

void array_append_text(struct array *array, const char *text)
{
	array_append(array, text, strlen(text));
}

void *array_insert(struct array *array, size_t index, size_t size)
{
	size_t size_after = array->size - index * size;
	char *item = (char *)grow(array, size) - size_after;
	memmove(item + size, item, size_after);
	return memset(item, 0, size);
}

size_t array_find_place(const struct array *array, size_t size, const void *key,
			bool (*is_before)(const void *item, const void *key))
{
	size_t low = 0, high = array->size / size;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (is_before((const char *)array->data + middle * size, key))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void array_remove(struct array *array, void *item, size_t size)
{
	if (size == 0)
		return;
	char *rest = (char *)item + size;
	memmove(item, rest, (size_t)((char *)array->data + array->size - rest));
	array->size -= size;
}

void array_add_pointer(struct array *array, const void *pointer)
{
	array_append(array, &pointer, sizeof(pointer));
}

void array_remove_pointer(struct array *array, const void *pointer)
{
	array_for_each(void *, item, array) {
		if (*item == pointer) {
			array_remove(array, item, sizeof(*item));
			return;
		}
	}
}

void array_finish(struct array *array)
{
	free(array->data);
	*array = (struct array){ 0 };
}
