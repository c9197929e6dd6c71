#include "daemon/encoder/stream_tracks.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "protos/optional.h"

/* An app has at most 960 named timers at a time, but may keep making others. */
#define MAX_PASS_TRACKS 4096

void stream_tracks_finish(struct stream_tracks *tracks)
{
	array_for_each(struct stream_track *, track, &tracks->sorted) {
		free((*track)->pass_name);
		free((*track)->renderer);
		free((*track)->driver);
		array_finish(&(*track)->queues);
		free(*track);
	}
	array_finish(&tracks->sorted);
	tracks->pass_count = 0;
}

static const char *name_of(const struct stream_track *track)
{
	return track->pass_name ? track->pass_name : "Frames";
}

static void write_cpu_side(const struct stream_tracks *tracks, const struct stream_track *track,
			   struct packets *out)
{
	Perfetto__TrackDescriptor__GputapStream stream =
		PERFETTO__TRACK_DESCRIPTOR__GPUTAP_STREAM__INIT;
	SET_OPTIONAL(&stream, id, track->stream);
	stream.api = (char *)frame_api_name(track->api);
	stream.renderer = track->renderer;
	stream.driver = track->driver;

	Perfetto__TrackDescriptor descriptor = PERFETTO__TRACK_DESCRIPTOR__INIT;
	SET_OPTIONAL(&descriptor, uuid, track->on_cpu.uuid);
	SET_OPTIONAL(&descriptor, parent_uuid, tracks->process_uuid);
	descriptor.name = (char *)name_of(track);
	descriptor.gputap_stream = track->pass_name ? NULL : &stream;
	PACKET_OF(track_descriptor, TRACK_DESCRIPTOR, &descriptor);
	packets_add(out, 0, &packet);
}

static void write_gpu_side(const struct stream_tracks *tracks, const struct stream_track *track,
			   struct packets *out)
{
	char name[128];
	format_into(name, sizeof(name), "%s on the GPU", name_of(track));
	packets_add_track(out, track->on_gpu.uuid, tracks->process_uuid, name);
}

static int compare_texts(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) : !!a - !!b;
}

/* Returns whether the text changed. What is not known does not replace what is. */
static bool update_text(char **kept, const char *text)
{
	if (!text || compare_texts(*kept, text) == 0)
		return false;
	free(*kept);
	*kept = xstrdup(text);
	return true;
}

static bool is_before(const void *item, const void *key)
{
	const struct stream_track *a = *(struct stream_track *const *)item;
	const struct stream_track *b = *(struct stream_track *const *)key;
	return a->stream != b->stream ? a->stream < b->stream
				      : compare_texts(a->pass_name, b->pass_name) < 0;
}

struct stream_track *stream_tracks_get(struct stream_tracks *tracks, const struct frame *frame,
				       uint64_t *last_uuid, struct packets *out)
{
	const char *pass_name = frame_is_on_queue(frame) ? NULL : frame->pass_name;
	struct stream_track *key =
		&(struct stream_track){ .stream = frame->stream, .pass_name = (char *)pass_name };
	struct stream_track **sorted = tracks->sorted.data;
	size_t place = array_find_place(&tracks->sorted, sizeof(void *), &key, is_before);
	bool is_known =
		place < array_count(&tracks->sorted, void *) && !is_before(&key, &sorted[place]);
	struct stream_track *track = is_known ? sorted[place] : NULL;
	bool has_changed = !track;
	if (!track) {
		if (pass_name && tracks->pass_count == MAX_PASS_TRACKS)
			return NULL;
		track = xcalloc(1, sizeof(*track));
		*track = (struct stream_track){ .stream = frame->stream,
						.api = frame->api,
						.pass_name = pass_name ? xstrdup(pass_name) : NULL,
						.on_cpu.uuid = ++*last_uuid };
		*(struct stream_track **)array_insert(&tracks->sorted, place, sizeof(void *)) =
			track;
		tracks->pass_count += pass_name != NULL;
	}
	has_changed |= update_text(&track->renderer, frame->renderer);
	has_changed |= update_text(&track->driver, frame->driver);
	if (has_changed)
		write_cpu_side(tracks, track, out);
	return track;
}

struct slice_track *stream_tracks_get_gpu_side(const struct stream_tracks *tracks,
					       struct stream_track *track, uint64_t *last_uuid,
					       struct packets *out)
{
	if (!track->on_gpu.uuid) {
		track->on_gpu.uuid = ++*last_uuid;
		write_gpu_side(tracks, track, out);
	}
	return &track->on_gpu;
}

void stream_tracks_write(const struct stream_tracks *tracks, struct packets *out)
{
	array_for_each(struct stream_track *, track, &tracks->sorted) {
		write_cpu_side(tracks, *track, out);
		if ((*track)->on_gpu.uuid)
			write_gpu_side(tracks, *track, out);
	}
}
