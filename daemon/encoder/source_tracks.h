/* Writes a source's ticks and rows, and the slices that explain its gaps. */
#ifndef DAEMON_ENCODER_SOURCE_TRACKS_H
#define DAEMON_ENCODER_SOURCE_TRACKS_H

#include "daemon/encoder/encoder.h"

struct source_tracks;

/*
 * With `uses_own_tracks`, frequency and memory go to the tracks that Perfetto has for them, and the
 * GPU's other counters are written with their runs thinned. Without, the caller writes them all.
 */
struct source_tracks *source_tracks_create(struct encoder *encoder,
					   const struct consumer_source *source,
					   bool uses_own_tracks);
void source_tracks_destroy(struct source_tracks *self, int64_t time_ns);

/* Returns the tick's samples of GPU counter tracks, which last until the next call. */
const struct counter_value *source_tracks_add(struct source_tracks *self,
					      const struct consumer_tick *tick, size_t *count);

/* Whether the counter has a track of its own in our traces, and is no GPU counter track there. */
bool choice_has_own_track(const struct counter_choice *choice);

void encoder_add_row(struct encoder *encoder, struct consumer_row *row);
void encoder_end_row(struct encoder *encoder, struct consumer_row *row, int64_t time_ns,
		     enum row_end end);

#endif
