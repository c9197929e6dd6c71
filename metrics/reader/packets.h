#ifndef METRICS_READER_PACKETS_H
#define METRICS_READER_PACKETS_H

#include "metrics/reader/reader.h"

/* Hands each packet to the part that reads it. Returns false if the stream ends badly. */
bool packets_read(struct reader *reader, struct byte_stream *stream);

#endif
