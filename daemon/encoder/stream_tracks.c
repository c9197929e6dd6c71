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

/* Returns NULL if there is no such track, and then sets *index to where it belongs. */
static struct stream_track *find(const struct stream_tracks *tracks, uint32_t stream,
				 const char *pass_name, size_t *index)
{
	struct stream_track **sorted = tracks->sorted.data;
	size_t low = 0, high = array_count(&tracks->sorted, struct stream_track *);
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		struct stream_track *track = sorted[middle];
		int order = stream == track->stream  ? compare_texts(pass_name, track->pass_name)
			    : stream < track->stream ? -1
						     : 1;
		if (order == 0)
			return track;
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	*index = low;
	return NULL;
}

static void insert(struct stream_tracks *tracks, size_t index, struct stream_track *track)
{
	size_t after = array_count(&tracks->sorted, struct stream_track *) - index;
	array_add_pointer(&tracks->sorted, track);
	struct stream_track **place = (struct stream_track **)tracks->sorted.data + index;
	memmove(place + 1, place, after * sizeof(struct stream_track *));
	*place = track;
	tracks->pass_count += track->pass_name != NULL;
}

struct stream_track *stream_tracks_get(struct stream_tracks *tracks, const struct frame *frame,
				       uint64_t *last_uuid, struct packets *out)
{
	const char *pass_name = frame_is_on_queue(frame) ? NULL : frame->pass_name;
	size_t index = 0;
	struct stream_track *track = find(tracks, frame->stream, pass_name, &index);
	bool has_changed = !track;
	if (!track) {
		if (pass_name && tracks->pass_count == MAX_PASS_TRACKS)
			return NULL;
		track = xcalloc(1, sizeof(*track));
		*track = (struct stream_track){ .stream = frame->stream,
						.api = frame->api,
						.pass_name = pass_name ? xstrdup(pass_name) : NULL,
						.on_cpu.uuid = ++*last_uuid };
		insert(tracks, index, track);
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
