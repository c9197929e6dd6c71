/* The text that libgputap-gl dumps: "timestamp gpu_duration cpu_duration", then rows in ns. */
#ifndef METRICS_READER_DUMP_H
#define METRICS_READER_DUMP_H

#include "metrics/reader/reader.h"

/* Looks for text with a title of the header in it, and consumes nothing. */
bool dump_is_next(struct byte_stream *stream);

void dump_read(struct reader *reader, struct byte_stream *stream);

#endif
