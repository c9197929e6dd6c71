#include "metrics/reader/track_events.h"

#include <stdlib.h>

#include "base/parse.h"
#include "metrics/reader/facts.h"
#include "metrics/reader/gaps.h"
#include "metrics/reader/layers.h"
#include "metrics/reader/recordings.h"
#include "protos/trace.pb-c.h"
#include "protos/vocabulary.h"

#define GPU_SUFFIX " (GPU " /* as in PROCESS_COUNTER_FORMAT */

struct track_info {
	uint64_t parent_uuid;
	int32_t pid, tid; /* on a process's or a thread's own track, as are these names */
	const char *process, *first_name, *thread;
	int32_t gpu_id; /* on a counter's track, as are these texts */
	const char *counter_name, *key, *unit;
	bool has_stream; /* on a stream's track, as is the rest */
	uint32_t stream_id;
	enum frame_api api;
	const char *renderer, *driver;
};

struct track_event_reader {
	struct map tracks;      /* struct track_info, by uuid */
	struct map gap_tracks;  /* uint64_t, by uuid: the track that its gaps count for */
	struct map gap_sources; /* the same, by GPU and source */
	struct map counters;    /* struct track_counter */
	struct map gap_kinds;   /* struct gap_kind */
	struct {
		uint64_t uuid;
		struct frames *frames; /* NULL if a descriptor has come since */
	} last_stream;
};

struct track_event_reader *track_events_create(void)
{
	return xcalloc(1, sizeof(struct track_event_reader));
}

void track_events_destroy(struct track_event_reader *events)
{
	map_finish(&events->tracks, free);
	map_finish(&events->gap_tracks, free);
	map_finish(&events->gap_sources, free);
	map_finish(&events->counters, free);
	map_finish(&events->gap_kinds, free);
	free(events);
}

/* Cuts "GPU busy (GPU 1)" down to its name. */
static bool split_counter_name(char *name, int32_t *gpu_id)
{
	char *parenthesis = strrchr(name, '(');
	size_t length = strlen(name);
	if (!parenthesis || parenthesis == name || name[length - 1] != ')' ||
	    strncmp(parenthesis - 1, GPU_SUFFIX, strlen(GPU_SUFFIX)) != 0)
		return false;
	char *suffix = parenthesis - 1;
	name[length - 1] = '\0';
	int64_t id;
	bool has_id = parse_integer(suffix + strlen(GPU_SUFFIX), &id) && id >= 0 && id <= INT32_MAX;
	name[length - 1] = ')';
	if (!has_id)
		return false;
	*gpu_id = (int32_t)id;
	*suffix = '\0';
	return true;
}

/* Other programs' counters have neither a key nor a GPU in their name. */
static void describe_counter(struct run *run, Perfetto__TrackDescriptor *track,
			     struct track_info *info)
{
	const char *key = track->counter->gputap_key;
	info->gpu_id = NO_GPU;
	if (!split_counter_name(track->name, &info->gpu_id) &&
	    (!key || strcmp(track->name, FRAME_TIME_COUNTER) == 0))
		return;
	info->counter_name = store_string(run, track->name);
	info->key = key ? store_string(run, key) : NULL;
	info->unit = store_string(run, track->counter->unit_name);
}

static void describe_stream(struct run *run, const Perfetto__TrackDescriptor__GputapStream *stream,
			    struct track_info *info)
{
	info->has_stream = true;
	info->stream_id = stream->id;
	for (enum frame_api api = 0; stream->api && api < FRAME_API_COUNT; api++) {
		if (strcmp(stream->api, frame_api_name(api)) == 0)
			info->api = api;
	}
	info->renderer = stream->renderer ? store_string(run, stream->renderer) : NULL;
	info->driver = stream->driver ? store_string(run, stream->driver) : NULL;
}

bool track_events_read_descriptor(struct reader *reader, const struct decoded_packet *packet)
{
	Perfetto__TrackDescriptor *track =
		store_unpack(reader->run, &perfetto__track_descriptor__descriptor, packet->payload);
	if (!track)
		return false;
	struct track_info info = { .parent_uuid = track->parent_uuid };
	if (track->process) {
		info.pid = track->process->pid;
		if (track->process->process_name)
			info.process = store_string(reader->run, track->process->process_name);
	}
	if (track->thread) {
		info.pid = track->thread->pid;
		info.tid = (int32_t)track->thread->tid;
		if (track->thread->thread_name)
			info.thread = store_string(reader->run, track->thread->thread_name);
	}
	if (track->counter && track->name)
		describe_counter(reader->run, track, &info);
	if (track->gputap_stream)
		describe_stream(reader->run, track->gputap_stream, &info);
	reader->track_events->last_stream.frames = NULL;
	struct map *tracks = &reader->track_events->tracks;
	struct track_info *known =
		store_enter(reader->run, tracks, MAP_KEY(track->uuid, 0), sizeof(info));
	info.first_name = known->pid == info.pid ? known->first_name : info.process;
	*known = info;
	store_free_message(track);
	return true;
}

/* A ring buffer may have lost either descriptor, so the result may be all zeros. */
ALWAYS_INLINE struct track_info describe_track(const struct reader *reader, uint64_t uuid)
{
	const struct map *tracks = &reader->track_events->tracks;
	const struct track_info *track = map_find(tracks, MAP_KEY(uuid, 0));
	if (!track)
		return (struct track_info){ 0 };
	struct track_info info = *track;
	const struct track_info *parent = map_find(tracks, MAP_KEY(track->parent_uuid, 0));
	if (parent && !info.pid) {
		info.pid = parent->pid;
		info.tid = parent->tid;
		info.thread = parent->thread;
		info.process = parent->process;
		info.first_name = parent->first_name;
	}
	return info;
}

struct frames_identity track_events_stream(const struct reader *reader, uint64_t uuid)
{
	struct track_info track = describe_track(reader, uuid);
	/* Recordings that overlap give one stream two tracks, which only an id can match up. */
	uint64_t without_id = reader->plan.drops_repeats ? 0 : uuid;
	return (struct frames_identity){ .api = track.api,
					 .pid = track.pid,
					 .first_name = track.first_name,
					 .stream = track.has_stream ? track.stream_id : without_id,
					 .process = track.process,
					 .renderer = track.renderer,
					 .driver = track.driver };
}

static void read_timed(struct reader *reader, const struct own_event *event, struct frames *frames)
{
	struct frame_times frame = frames_untimed(event->time_ns);
	const char *no_gpu_reason = NULL;
	for (size_t i = 0; i < event->track.annotation_count; i++) {
		const struct decoded_annotation *note = &event->track.annotations[i];
		if (bytes_equal(note->name, "cpu_ns"))
			frame.cpu_ns = note->number;
		else if (bytes_equal(note->name, "gpu_ns"))
			frame.gpu_ns = note->number;
		else if (bytes_equal(note->name, "interval_ns"))
			frame.interval_ns = note->number;
		else if (bytes_equal(note->name, "thread_cpu_ns"))
			frame.thread_cpu_ns = note->number;
		else if (bytes_equal(note->name, "frame"))
			frame.number = (uint32_t)note->number;
		else if (bytes_equal(note->name, "tid"))
			frame.tid = (int32_t)note->number;
		else if (bytes_equal(note->name, "compile_ns"))
			frame.compile_ns = note->number;
		else if (bytes_equal(note->name, "discarded"))
			frame.discarded = note->number != 0;
		else if (bytes_equal(note->name, "device_lost"))
			frame.is_device_lost = note->number != 0;
		else if (bytes_equal(note->name, "no_gpu_reason") && note->text.next)
			no_gpu_reason = store_text(reader->run, note->text);
	}
	if (frames->api == FRAME_API_DISPLAY)
		layers_add_polled(reader, frames, &frame);
	else
		frames_add(reader, frames, &frame, no_gpu_reason);
}

static void read_frame(struct reader *reader, const struct own_event *event)
{
	struct track_event_reader *events = reader->track_events;
	uint64_t uuid = event->track.track_uuid;
	if (!events->last_stream.frames || events->last_stream.uuid != uuid) {
		struct frames_identity stream = track_events_stream(reader, uuid);
		events->last_stream.uuid = uuid;
		events->last_stream.frames = frames_get(reader, &stream);
	}
	read_timed(reader, event, events->last_stream.frames);
}

static void read_pass(struct reader *reader, const struct own_event *event)
{
	struct frames_identity pass = track_events_stream(reader, event->track.track_uuid);
	pass.kind = FRAME_KIND_PASS;
	pass.api = FRAME_API_GL;
	pass.stream = 0;
	pass.pass = store_text(reader->run, event->track.name);
	read_timed(reader, event, frames_get(reader, &pass));
}

static void read_gap(struct reader *reader, const struct own_event *event)
{
	struct gap_kind kind = {
		.gpu_id = (int32_t)own_event_number(event, "gpu_id", NO_GPU),
		.source = own_event_stored_text(reader->run, event, "source"),
		.reason = store_text(reader->run, event->track.name),
		.lacks_frequency = own_event_number(event, "frequency", 0) != 0,
		.lacks_memory = own_event_number(event, "memory", 0) != 0,
	};
	struct track_event_reader *events = reader->track_events;
	const char *texts[] = { kind.source, kind.reason };
	struct map_key key = { (uint64_t)kind.gpu_id, kind.lacks_frequency + 2U * kind.lacks_memory,
			       (const char *)texts, sizeof(texts) };
	struct gap_kind *kept = store_enter(reader->run, &events->gap_kinds, key, sizeof(kind));
	*kept = kind;

	/* Recordings that overlap have a track each for one source, and the same gaps on both. */
	uint64_t uuid = event->track.track_uuid;
	uint64_t *track =
		store_enter(reader->run, &events->gap_tracks, MAP_KEY(uuid, 0), sizeof(uuid));
	if (reader->plan.drops_repeats) {
		uint64_t *first =
			store_enter(reader->run, &events->gap_sources,
				    MAP_KEY(kind.gpu_id, (uintptr_t)kind.source), sizeof(uuid));
		uuid = *first = *first ? *first : uuid;
	}
	*track = uuid;
	struct sorted_event *added = sorter_add(&reader->sorter, EVENT_GAP_BEGIN, event->time_ns);
	added->subject = kept;
	added->track_uuid = uuid;
}

static void add_mark(struct reader *reader, const struct own_event *event, enum mark_kind kind)
{
	struct sorted_event *added = sorter_add(&reader->sorter, EVENT_MARK, event->time_ns);
	added->gpu_id = (int32_t)own_event_number(event, "gpu_id", NO_GPU);
	added->pid = (int32_t)own_event_number(event, "unfinished_pid", 0);
	added->mark_kind = (uint16_t)kind;
	added->name = store_text(reader->run, event->track.name);
}

static void read_mark(struct reader *reader, const struct own_event *event)
{
	add_mark(reader, event, MARK_USER);
}

static void read_trigger(struct reader *reader, const struct own_event *event)
{
	add_mark(reader, event, MARK_TRIGGER);
}

static void read_device(struct reader *reader, const struct own_event *event)
{
	add_mark(reader, event, MARK_DEVICE);
}

static const struct {
	const char *category;
	void (*read)(struct reader *reader, const struct own_event *event);
} own_readers[] = {
	{ CATEGORY_FRAME, read_frame },
	{ CATEGORY_PASS, read_pass },
	{ CATEGORY_GAP, read_gap },
	{ CATEGORY_MARK, read_mark },
	{ CATEGORY_TRIGGER, read_trigger },
	{ CATEGORY_DEVICE, read_device },
	{ CATEGORY_RECORDING, recordings_read_start },
	{ CATEGORY_COST, recordings_read_cost },
	{ CATEGORY_COMMAND, facts_read_command },
	{ CATEGORY_GPU, facts_read_gpu },
	{ CATEGORY_OBSTACLE, facts_read_obstacle },
	{ CATEGORY_APP_REFUSED, facts_read_refused_app },
};

static void read_categorised(struct reader *reader, const struct own_event *event)
{
	for (size_t i = 0; i < ARRAY_LEN(own_readers); i++) {
		if (bytes_equal(event->track.category, own_readers[i].category)) {
			own_readers[i].read(reader, event);
			return;
		}
	}
}

static void read_track_counter(struct reader *reader, const struct own_event *event)
{
	struct track_info track = describe_track(reader, event->track.track_uuid);
	/* A counter whose parent a ring buffer has lost must not pass for the system's. */
	bool lacks_owner = !track.pid && (track.gpu_id != NO_GPU || track.parent_uuid);
	if (!track.counter_name || lacks_owner || reader->plan.only_finds_window)
		return;
	const char *texts[] = { track.process, track.thread, track.counter_name, track.key,
				track.unit };
	struct map_key key = { (uint64_t)track.gpu_id,
			       (uint64_t)track.tid << 32 | (uint32_t)track.pid, (const char *)texts,
			       sizeof(texts) };
	struct track_counter *counter =
		store_enter(reader->run, &reader->track_events->counters, key, sizeof(*counter));
	*counter = (struct track_counter){ track.gpu_id, track.pid, track.tid, texts[0],
					   texts[1],     texts[2],  texts[3],  texts[4] };
	struct sorted_event *added =
		sorter_add(&reader->sorter, EVENT_TRACK_COUNTER, event->time_ns);
	added->subject = counter;
	added->value = event->track.counter_value;
}

static void read_slice_end(struct reader *reader, const struct own_event *event)
{
	const uint64_t *track =
		map_find(&reader->track_events->gap_tracks, MAP_KEY(event->track.track_uuid, 0));
	if (track)
		sorter_add(&reader->sorter, EVENT_GAP_END, event->time_ns)->track_uuid = *track;
}

bool track_events_read_event(struct reader *reader, const struct decoded_packet *packet)
{
	struct own_event event;
	event.time_ns = packet->time_ns;
	if (!decode_track_event(packet->payload, &event.track))
		return false;
	/* Other programs' events may be timed in ways that we do not read. */
	if (!reader_note_packet(reader, packet))
		return true;

	if (event.track.type == PERFETTO__TRACK_EVENT__TYPE__COUNTER)
		read_track_counter(reader, &event);
	else if (event.track.type == PERFETTO__TRACK_EVENT__TYPE__SLICE_END)
		read_slice_end(reader, &event);
	else if (event.track.category.next)
		read_categorised(reader, &event);
	return true;
}
