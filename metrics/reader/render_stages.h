/* GpuRenderStageEvent, as protos/vocabulary.h has it. Other programs' only move the bounds. */
#ifndef METRICS_READER_RENDER_STAGES_H
#define METRICS_READER_RENDER_STAGES_H

#include "metrics/reader/reader.h"

struct render_stage_reader *render_stages_create(void);
void render_stages_destroy(struct render_stage_reader *stages);

/* These return false if the packet had to be left out. */
bool render_stages_read_interned(struct reader *reader, const struct decoded_packet *packet);
bool render_stages_read_event(struct reader *reader, const struct decoded_packet *packet,
			      int64_t time_ns);

#endif
