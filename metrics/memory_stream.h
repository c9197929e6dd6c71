/* A stream into memory. open_memstream drops what it has no room for, and reports no error. */
#ifndef METRICS_MEMORY_STREAM_H
#define METRICS_MEMORY_STREAM_H

#include <stdio.h>

#include "base/array.h"

/* `bytes` has all that was written once the stream is closed. Exits when memory runs out. */
FILE *memory_stream_open(struct array *bytes);

#endif
