/* What a trace says of its GPUs, its command, and the sources and apps that it lacks. */
#ifndef METRICS_READER_FACTS_H
#define METRICS_READER_FACTS_H

#include "metrics/reader/own_event.h"
#include "metrics/reader/reader.h"

void facts_read_command(struct reader *reader, const struct own_event *event);
void facts_read_gpu(struct reader *reader, const struct own_event *event);
void facts_read_obstacle(struct reader *reader, const struct own_event *event);
void facts_read_refused_app(struct reader *reader, const struct own_event *event);

/* Perfetto's GpuInfo. Returns false if the packet had to be left out. */
bool facts_read_gpu_info(struct reader *reader, const struct decoded_packet *packet);

/* Call it at the end of the file. */
void facts_finish(struct reader *reader);

#endif
