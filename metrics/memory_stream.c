#include "metrics/memory_stream.h"

#include "base/util.h"

static ssize_t append(void *bytes, const char *data, size_t size)
{
	array_append(bytes, data, size);
	return (ssize_t)size;
}

FILE *memory_stream_open(struct array *bytes)
{
	return or_exit(fopencookie(bytes, "w", (cookie_io_functions_t){ .write = append }));
}
