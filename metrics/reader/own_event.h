/* A track event that gputap wrote, with its annotations. protos/vocabulary.h lists them. */
#ifndef METRICS_READER_OWN_EVENT_H
#define METRICS_READER_OWN_EVENT_H

#include "metrics/reader/decode.h"
#include "metrics/reader/store.h"

struct own_event {
	int64_t time_ns;
	struct decoded_track_event track;
};

ALWAYS_INLINE const struct decoded_annotation *own_event_find(const struct own_event *event,
							      const char *name)
{
	for (size_t i = 0; i < event->track.annotation_count; i++) {
		if (bytes_equal(event->track.annotations[i].name, name))
			return &event->track.annotations[i];
	}
	return NULL;
}

ALWAYS_INLINE int64_t own_event_number(const struct own_event *event, const char *name,
				       int64_t if_absent)
{
	const struct decoded_annotation *annotation = own_event_find(event, name);
	return annotation ? annotation->number : if_absent;
}

ALWAYS_INLINE struct bytes own_event_text(const struct own_event *event, const char *name)
{
	const struct decoded_annotation *annotation = own_event_find(event, name);
	return annotation ? annotation->text : (struct bytes){ 0 };
}

static inline const char *own_event_stored_text(struct run *run, const struct own_event *event,
						const char *name)
{
	return store_text(run, own_event_text(event, name));
}

#endif
