#include "metrics/reader/layer_streams.h"

#include <stdlib.h>

#include "base/android.h"
#include "base/clock.h"
#include "metrics/reader/frames.h"
#include "metrics/reader/packages.h"
#include "metrics/sort.h"

/* The more exact source is taken unless it has lost frames. It always lacks the last few. */
#define ENOUGH_SHARE 0.95

/* Two sources differ by less than the first in a frame's time, and by the second in their ends. */
#define SAME_FRAME_NS (2 * NS_PER_MS)
#define SAME_END_NS NS_PER_S

/* A surface may still show a few frames after its successor's first. */
#define HANDOVER_NS (100 * NS_PER_MS)

/*
 * The frame timeline says when an app began a frame, so it tells shorter pauses from slow frames.
 */
#define TIMELINE_PAUSE_NS (50 * NS_PER_MS)

/* With more frames missing in a pause, the app drew on, but it was hidden or packets were lost. */
#define MOST_MISSING_FRAMES 8

/* Above the ids of gputap's own streams. */
#define FIRST_STREAM_ID (UINT64_C(1) << 40)

struct layer_app {
	struct layer_coverage traced, polled;
};

/* A layer, and the layers that took its place when its surface was made again. */
struct layer_stream {
	struct frames_identity identity;
	const char *label;
	struct layer_coverage own;
	struct layer_coverage other; /* where the app's frames are taken from another source */
	struct frames *entries[2];   /* for what comes before that, and after */
	bool is_game;                /* so its pauses are stalls */
	bool is_bystander;
	uint64_t run_frames;
};

struct layer_streams {
	struct array streams; /* struct layer_stream * */
};

static bool is_enough(struct layer_coverage exact, struct layer_coverage other)
{
	return (double)exact.count >= ENOUGH_SHARE * (double)other.count;
}

static struct layer_coverage coverage_of(const struct shown_layer *layer)
{
	return layer->seen[layer->source];
}

/* A name ends with an id that changes when the surface is made again. */
static const char *label_of(struct run *run, const char *name)
{
	const char *start = packages_skip_hash_code(name);
	return store_span(run, start, strcspn(start, "#@"));
}

static void identify(struct reader *reader, struct shown_layer *layer)
{
	if (layer->polled) {
		layer->source = LAYER_POLLED;
		layer->app = layer->polled->process;
		return;
	}
	layer->source = is_enough(layer->seen[LAYER_BUFFERS], layer->seen[LAYER_TIMELINE])
				? LAYER_BUFFERS
				: LAYER_TIMELINE;
	layer->label = label_of(reader->run, layer->name);
	layer->app = packages_of_layer(reader, layer->name);
	if (!layer->app)
		layer->app = layer->pid ? packages_of_pid(reader, layer->pid) : layer->label;
	if (!layer->pid)
		layer->pid = packages_pid_at(reader, layer->app, coverage_of(layer).last_ns);
}

static int compare_starts(const void *left, const void *right)
{
	int64_t a = coverage_of(*(struct shown_layer *const *)left).first_ns;
	int64_t b = coverage_of(*(struct shown_layer *const *)right).first_ns;
	return (a > b) - (a < b);
}

/* Returns the layers that are wanted, earliest first, and adds up each app's frames. */
static struct array list_layers(struct reader *reader, struct map *apps)
{
	struct array layers = { 0 };
	array_for_each(struct map_entry *, entry, &reader->layers.entries) {
		struct shown_layer *layer = (*entry)->value;
		identify(reader, layer);
		if (coverage_of(layer).count == 0 ||
		    (reader->only_app && !layer->polled && layer->app != reader->only_app))
			continue;
		struct layer_app *app = store_enter(
			reader->run, apps, MAP_KEY((uintptr_t)layer->app, 0), sizeof(*app));
		layer_coverage_merge(layer->polled ? &app->polled : &app->traced,
				     coverage_of(layer));
		array_add_pointer(&layers, layer);
	}
	array_sort(&layers, sizeof(struct shown_layer *), compare_starts);
	return layers;
}

/* The time in which a layer must leave its app's frames to the other source. */
static struct layer_coverage yielded_by(const struct shown_layer *layer,
					const struct layer_app *app)
{
	bool takes_traced = is_enough(app->traced, app->polled);
	if (takes_traced == !layer->polled)
		return (struct layer_coverage){ 0 };
	struct layer_coverage own = layer->polled ? app->polled : app->traced;
	struct layer_coverage other = layer->polled ? app->traced : app->polled;
	other.first_ns =
		other.first_ns - own.first_ns < SAME_END_NS ? 0 : other.first_ns - SAME_FRAME_NS;
	other.last_ns = own.last_ns - other.last_ns < SAME_END_NS ? TIME_LIMIT_NS
								  : other.last_ns + SAME_FRAME_NS;
	return other;
}

static struct layer_stream *add_stream(struct reader *reader, struct layer_streams *streams,
				       const struct shown_layer *layer, const struct layer_app *app)
{
	struct layer_stream *stream = xcalloc(1, sizeof(*stream));
	reader->run->memory_left -= (int64_t)sizeof(*stream);
	size_t index = array_count(&streams->streams, struct layer_stream *);
	*stream = (struct layer_stream){
		.identity = { .api = FRAME_API_DISPLAY,
			      .pid = layer->pid,
			      .first_name = layer->polled ? layer->polled->first_name : layer->app,
			      .stream = FIRST_STREAM_ID + index * ARRAY_LEN(stream->entries),
			      .process = layer->app },
		.label = layer->label,
		.other = yielded_by(layer, app),
		.is_game = layer->polled || reader->only_app || strstr(layer->name, "SurfaceView"),
	};
	array_add_pointer(&streams->streams, stream);
	return stream;
}

static void give_streams(struct reader *reader, struct layer_streams *streams)
{
	struct map apps = { 0 }, latest_by_label = { 0 };
	struct array layers = list_layers(reader, &apps);
	array_for_each(struct shown_layer *, each, &layers) {
		struct shown_layer *layer = *each;
		struct map_key key = MAP_KEY((uintptr_t)layer->label, layer->pid);
		struct layer_stream **latest =
			store_enter(reader->run, &latest_by_label, key, sizeof(void *));
		struct layer_coverage own = coverage_of(layer);
		bool is_sequel = !layer->polled && *latest &&
				 (*latest)->own.last_ns < own.first_ns + HANDOVER_NS;
		layer->stream =
			is_sequel ? *latest
				  : add_stream(reader, streams, layer,
					       map_find(&apps, MAP_KEY((uintptr_t)layer->app, 0)));
		layer_coverage_merge(&layer->stream->own, own);
		if (!*latest || layer->stream->own.count > (*latest)->own.count)
			*latest = layer->stream;
	}
	array_finish(&layers);
	map_finish(&latest_by_label, free);
	map_finish(&apps, free);
}

/*
 * SurfaceFlinger's sources cover every app, and the game is the one whose layer drew most. An app
 * that timed its own frames is judged too, and its layers must go by the name that those have.
 */
static void find_game(struct reader *reader, struct layer_streams *streams)
{
	struct map timed = { 0 };
	array_for_each(struct map_entry *, entry, &reader->frames.entries) {
		struct frames *frames = (*entry)->value;
		if (frames->pid && frames->api != FRAME_API_DISPLAY)
			map_enter(&timed, MAP_KEY(frames->pid, 0))->value = frames;
	}
	const struct layer_stream *game = NULL;
	bool has_every_app = false;
	array_for_each(struct layer_stream *, stream, &streams->streams) {
		has_every_app |= (*stream)->label != NULL;
		if (!game || (*stream)->own.count > game->own.count)
			game = *stream;
	}
	array_for_each(struct layer_stream *, stream, &streams->streams) {
		struct frames_identity *identity = &(*stream)->identity;
		const struct frames *own = map_find(&timed, MAP_KEY(identity->pid, 0));
		bool is_games = identity->process ? identity->process == game->identity.process
						  : identity->pid == game->identity.pid;
		(*stream)->is_bystander = has_every_app && !own && !is_games;
		if (own)
			identity->first_name = own->first_name;
	}
	map_finish(&timed, NULL);
}

struct layer_streams *layer_streams_create(struct reader *reader)
{
	struct layer_streams *streams = xcalloc(1, sizeof(*streams));
	give_streams(reader, streams);
	if (streams->streams.size > 0)
		find_game(reader, streams);
	return streams;
}

void layer_streams_destroy(struct layer_streams *streams)
{
	array_for_each(struct layer_stream *, stream, &streams->streams)
		free(*stream);
	array_finish(&streams->streams);
	free(streams);
}

/* Returns NULL if the layer's frames of that time are left out. */
static struct frames *entry_at(struct reader *reader, const struct shown_layer *layer,
			       int64_t time_ns)
{
	struct layer_stream *stream = layer->stream;
	if (!stream)
		return NULL;
	bool is_after = stream->other.count > 0 && time_ns >= stream->other.first_ns;
	if (is_after && time_ns <= stream->other.last_ns)
		return NULL;
	if (!stream->entries[is_after]) {
		struct frames_identity identity = stream->identity;
		identity.stream += is_after;
		struct frames *frames = stream->entries[is_after] = frames_get(reader, &identity);
		frames->display.layer = stream->label;
		frames->display.is_bystander = stream->is_bystander;
	}
	return stream->entries[is_after];
}

static bool is_in_window(const struct reader *reader, int64_t time_ns)
{
	return time_ns >= reader->plan.begin_ns && time_ns <= reader->plan.end_ns;
}

/* The interval is FRAME_UNKNOWN where the layer's frames were interrupted. */
static void show(struct reader *reader, struct shown_layer *layer, int64_t time_ns,
		 int64_t interval_ns)
{
	struct frames *frames = entry_at(reader, layer, time_ns);
	layer->shown_ns = time_ns;
	struct frame_times frame = frames_untimed(time_ns);
	frame.interval_ns = interval_ns;
	frame.number = layer->number;
	if (frames)
		frames_add(reader, frames, &frame, NULL);
}

static int64_t interval_until(struct shown_layer *layer, int64_t time_ns, bool has_paused)
{
	struct layer_stream *stream = layer->stream;
	stream->run_frames = has_paused ? 0 : stream->run_frames + 1;
	stream->is_game |= stream->run_frames >= GAME_RUN_FRAMES;
	return layer->shown_ns && (!has_paused || stream->is_game) ? time_ns - layer->shown_ns
								   : FRAME_UNKNOWN;
}

static void show_buffer(struct reader *reader, struct shown_layer *layer, int64_t time_ns,
			uint32_t number)
{
	bool has_paused = time_ns - layer->shown_ns > WINDOW_PAUSE_NS;
	int64_t interval_ns = interval_until(layer, time_ns, has_paused);
	/*
	 * Up to Android 11 a new surface has the old one's name, and only its numbers start anew.
	 */
	int64_t missing = (int64_t)number - layer->number - 1;
	struct frames *frames = entry_at(reader, layer, time_ns);
	if (number < layer->number || (has_paused && missing > MOST_MISSING_FRAMES))
		interval_ns = FRAME_UNKNOWN;
	else if (frames && layer->shown_ns && missing > 0 && is_in_window(reader, time_ns))
		frames->display.dropped += (uint64_t)missing;
	layer->number = number;
	show(reader, layer, time_ns, interval_ns);
}

void layer_streams_replay(struct reader *reader, const struct sorted_event *event)
{
	struct shown_layer *layer = event->subject;
	if (!layer->stream || event->time_ns == layer->shown_ns)
		return;
	if (layer->source == LAYER_POLLED)
		show(reader, layer, event->time_ns, event->number);
	else if (layer->source == LAYER_BUFFERS)
		show_buffer(reader, layer, event->time_ns, (uint32_t)event->number);
}

void layer_streams_add(struct reader *reader, const struct timeline_frame *frame)
{
	struct shown_layer *layer = frame->layer;
	bool is_shown = frame->shown_ns != NO_TIME;
	int64_t time_ns = is_shown ? frame->shown_ns : frame->begin_ns;
	struct frames *frames = entry_at(reader, layer, time_ns);
	if (frames && is_in_window(reader, time_ns)) {
		frames->display.has_jank_types = true;
		for (unsigned bit = 0; bit < DISPLAY_JANK_TYPES; bit++)
			frames->display.janks[bit] += frame->jank_types >> bit & 1;
		frames->display.dropped += !is_shown && layer->source == LAYER_TIMELINE;
	}
	if (!is_shown || !layer->stream || layer->source != LAYER_TIMELINE ||
	    time_ns == layer->shown_ns)
		return;
	bool has_paused = frame->begin_ns - layer->shown_ns > TIMELINE_PAUSE_NS;
	show(reader, layer, time_ns, interval_until(layer, time_ns, has_paused));
}
