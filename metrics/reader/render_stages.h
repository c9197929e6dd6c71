/* GpuRenderStageEvent, as protos/vocabulary.h has it and as vendors' drivers write it. */
#ifndef METRICS_READER_RENDER_STAGES_H
#define METRICS_READER_RENDER_STAGES_H

#include "metrics/reader/reader.h"

struct render_stage_reader *render_stages_create(void);
void render_stages_destroy(struct render_stage_reader *stages);

/* These return false if the packet had to be left out. */
bool render_stages_read_interned(struct reader *reader, const struct decoded_packet *packet);
bool render_stages_read_event(struct reader *reader, const struct decoded_packet *packet);

/* A driver gives only pids. Call this once all frames are in, to put its stages beside them. */
void render_stages_name_processes(struct reader *reader);

#endif
