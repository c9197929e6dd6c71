#include "probes/system/android/display.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/android.h"
#include "base/clock.h"
#include "probes/linux/number_list.h"
#include "probes/linux/process.h"
#include "probes/root.h"
#include "probes/system/android/dumps.h"
#include "probes/system/android/dumpsys.h"

#define SERVICE "SurfaceFlinger"
#define MAX_LAYERS 32
#define SHARED_HISTORY_FRAMES 64

/* A display may speed up to 120 Hz between two polls, and none is known to pass 240 Hz. */
#define SLOWEST_REFRESH_NS (NS_PER_S / 120)
#define QUICKEST_REFRESH_NS (NS_PER_S / 240)

/* A search asks for the list and for every layer's history, so it is rare while a game draws. */
#define SEARCH_PERIOD_NS (10 * NS_PER_S)
#define IDLE_SEARCH_PERIOD_NS NS_PER_S

/* By how many frames other layers must outdraw the main one to take its place. */
#define MAX_LEAD_FRAMES 120

struct layer {
	struct layer_line line;
	int32_t pid;
	uint32_t stream;    /* 0 until it draws */
	int64_t present_ns; /* of its latest frame; these four are on CLOCK_MONOTONIC */
	int64_t listed_ns;  /* since when it has been listed, or 0 */
	int64_t asked_ns;
	int64_t known_ns; /* no frame was missed from its latest one until then */
	size_t run_frames;
	bool is_game; /* so its pauses are stalls */
	bool is_listed;
	bool is_drawing; /* its latest poll found frames */
};

static int64_t monotonic_ns(void)
{
	return clock_read_ns(CLOCK_MONOTONIC);
}

const struct display_platform display_android = { dumpsys_run, monotonic_ns };

void display_init(struct display *display, const struct display_platform *platform,
		  const char *package)
{
	*display = (struct display){ .platform = platform, .start_ns = platform->now_ns() };
	format_into(display->package, sizeof(display->package), "%s", package);
}

void display_finish(struct display *display)
{
	array_finish(&display->events);
	array_finish(&display->layers);
	array_finish(&display->text);
}

/* An app's process has its package's name, or that and a suffix such as ":game". */
static int32_t find_process(const char *package)
{
	int proc = root_open(O_RDONLY | O_DIRECTORY, "/proc");
	struct number_list pids;
	number_list_init(&pids, proc);
	int32_t exact = 0, suffixed = 0;
	size_t length = strlen(package);
	for (int32_t pid; proc >= 0 && !exact && (pid = number_list_next(&pids)) >= 0;) {
		char name[2 * PROCESS_NAME_MAX];
		if (!process_read_name(pid, name, sizeof(name)) ||
		    strncmp(name, package, length) != 0)
			continue;
		if (name[length] == '\0')
			exact = pid;
		else if (name[length] == ':')
			suffixed = pid;
	}
	close_fd(&proc);
	return exact ? exact : suffixed;
}

static struct display_event *add_event(struct display *display, enum display_event_kind kind,
				       const struct layer *layer, int64_t time_ns)
{
	struct display_event *event = array_add(&display->events, sizeof(*event));
	*event = (struct display_event){ .kind = kind,
					 .pid = layer->pid,
					 .stream = layer->stream,
					 .is_secondary = layer->stream != display->main_stream,
					 .time_ns = time_ns,
					 .interval_ns = FRAME_UNKNOWN };
	memcpy(event->package, layer->line.package, sizeof(event->package));
	return event;
}

/* Takes over from a layer of the same label that has stopped, which is its surface's forerunner. */
static void give_stream(struct display *display, struct layer *layer, int64_t first_ns)
{
	layer->pid = find_process(layer->line.package);
	array_for_each(struct layer, old, &display->layers) {
		if (old->stream && !old->is_drawing && old->present_ns < first_ns &&
		    strcmp(old->line.label, layer->line.label) == 0) {
			layer->stream = old->stream;
			layer->is_game |= old->is_game;
			old->stream = 0;
			return;
		}
	}
	layer->stream = ++display->last_stream;
}

static void count_towards_main(struct display *display, const struct layer *layer, size_t frames)
{
	if (layer->stream == display->main_stream) {
		display->main_lead = MIN(display->main_lead + frames, MAX_LEAD_FRAMES);
	} else if (frames <= display->main_lead) {
		display->main_lead -= frames;
	} else {
		display->main_stream = layer->stream;
		display->main_lead = MIN(frames - display->main_lead, MAX_LEAD_FRAMES);
	}
}

/* The least time that a full history covers. */
static int64_t history_span_ns(const struct layer_history *history)
{
	int64_t refresh_ns = MIN(MAX(history->refresh_ns, QUICKEST_REFRESH_NS), SLOWEST_REFRESH_NS);
	return refresh_ns *
	       (history->is_the_layers_own ? HISTORY_MAX_FRAMES : SHARED_HISTORY_FRAMES);
}

/* The frames from `first` on are new. `previous_ns` is the one just before, if that is known. */
static void add_frames(struct display *display, struct layer *layer,
		       const struct layer_history *history, size_t first, int64_t previous_ns)
{
	for (size_t i = first; i < history->count; previous_ns = history->presents_ns[i++]) {
		int64_t present_ns = history->presents_ns[i];
		if (present_ns == PRESENT_UNKNOWN)
			continue;
		bool is_known = previous_ns != PRESENT_UNKNOWN;
		bool is_pause = is_known && present_ns - previous_ns > WINDOW_PAUSE_NS;
		layer->run_frames = is_pause ? 0 : layer->run_frames + 1;
		layer->is_game |= layer->run_frames >= GAME_RUN_FRAMES;
		struct display_event *event =
			add_event(display, DISPLAY_FRAME, layer, present_ns + display->offset_ns);
		if (is_known && (!is_pause || layer->is_game))
			event->interval_ns = present_ns - previous_ns;
		layer->present_ns = present_ns;
	}
}

/* The history is of some moment between the layer's asked_ns and `answered_ns`. */
static void take_history(struct display *display, struct layer *layer,
			 const struct layer_history *history, int64_t answered_ns)
{
	size_t first = 0;
	while (first < history->count && history->presents_ns[first] <= layer->present_ns)
		first++;
	bool overlaps = first > 0 && history->presents_ns[first - 1] == layer->present_ns;
	/* A shared history forgets a stalled layer's last frame while other layers draw. */
	bool is_unbroken = overlaps || (!history->is_the_layers_own &&
					answered_ns - layer->known_ns < history_span_ns(history));
	bool was_drawing = layer->is_drawing;
	layer->is_drawing = first < history->count;
	if (is_unbroken || layer->is_drawing)
		layer->known_ns = layer->asked_ns;
	if (!layer->is_drawing)
		return;

	bool is_continued = layer->stream != 0;
	/* A name may come back with a new process, as up to Android 11. */
	if (!is_continued)
		give_stream(display, layer, history->presents_ns[first]);
	else if (!is_unbroken)
		layer->pid = find_process(layer->line.package);
	if (is_continued && !is_unbroken && was_drawing)
		add_event(display, DISPLAY_GAP, layer, 0);
	count_towards_main(display, layer, history->count - first);
	add_frames(display, layer, history, first,
		   is_continued && is_unbroken ? layer->present_ns : PRESENT_UNKNOWN);
}

static bool is_main_game(const struct display *display, const struct layer *layer)
{
	return layer->is_game && layer->is_listed && layer->stream &&
	       layer->stream == display->main_stream;
}

static int poll_layer(struct display *display, struct layer *layer)
{
	layer->asked_ns = display->platform->now_ns();
	int error =
		display->platform->dumpsys(&display->text, SERVICE, "--latency", layer->line.name);
	if (error)
		return error;
	/* The other layers may still make sense, and this one gets another try after a search. */
	struct layer_history history;
	if (!dump_parse_history(display->text.data, &history)) {
		layer->is_listed = layer->is_drawing = false;
		display->has_bad_answer = true;
		return 0;
	}
	take_history(display, layer, &history, display->platform->now_ns());
	layer->is_drawing |= history.has_pending && layer->stream;
	if (layer->is_drawing || is_main_game(display, layer))
		display->period_ns = MIN(display->period_ns, history_span_ns(&history) / 2);
	return 0;
}

/* When the table is full, a layer that has gone makes room, and a window does for a SurfaceView. */
static struct layer *find_room(struct display *display, const struct layer_line *line)
{
	if (array_count(&display->layers, struct layer) < MAX_LAYERS)
		return array_add(&display->layers, sizeof(struct layer));
	struct layer *room = NULL;
	array_for_each(struct layer, layer, &display->layers) {
		bool is_spare = !layer->is_listed ||
				(line->is_surface_view && !layer->line.is_surface_view);
		if (is_spare && !layer->is_drawing &&
		    (!room || layer->present_ns < room->present_ns))
			room = layer;
	}
	return room;
}

static void note_listed(struct display *display, const struct layer_line *line)
{
	array_for_each(struct layer, layer, &display->layers) {
		if (strcmp(layer->line.name, line->name) == 0) {
			layer->is_listed = true;
			return;
		}
	}
	struct layer *layer = find_room(display, line);
	if (layer)
		*layer = (struct layer){ .line = *line,
					 .present_ns = display->start_ns,
					 .is_listed = true,
					 .is_game = line->is_surface_view || display->package[0] };
}

static int read_list(struct display *display)
{
	int error = display->platform->dumpsys(&display->text, SERVICE, "--list", NULL);
	if (error)
		return error;
	array_for_each(struct layer, layer, &display->layers)
		layer->is_listed = false;
	for (char *rest = display->text.data, *text; (text = strsep(&rest, "\n"));) {
		struct layer_line line;
		if (dump_parse_layer(text, &line) &&
		    (!display->package[0] || strcmp(line.package, display->package) == 0))
			note_listed(display, &line);
	}
	return 0;
}

static bool has_listed_layer(const struct display *display, const char *package)
{
	array_for_each(const struct layer, layer, &display->layers) {
		if (layer->is_listed && strcmp(layer->line.package, package) == 0)
			return true;
	}
	return false;
}

/* A layer that has gone stays in the table, for its successor to take its stream. */
static void let_go(struct display *display, struct layer *layer)
{
	layer->is_drawing = false;
	layer->known_ns = layer->listed_ns = 0;
	if (layer->stream == display->main_stream)
		display->main_lead = 0;
	if (layer->pid &&
	    (!has_listed_layer(display, layer->line.package) || process_has_exited(layer->pid))) {
		add_event(display, DISPLAY_LEFT, layer, 0);
		layer->pid = 0;
	}
}

static bool has_game_drawing(const struct display *display)
{
	array_for_each(const struct layer, layer, &display->layers) {
		if (layer->is_drawing && is_main_game(display, layer))
			return true;
	}
	return false;
}

/* Every app in the background has layers, so those that have long been still are seldom asked. */
static bool is_worth_asking(const struct layer *layer, int64_t now_ns)
{
	return layer->asked_ns < now_ns &&
	       (now_ns - MAX(layer->listed_ns, layer->present_ns) < SEARCH_PERIOD_NS ||
		now_ns - layer->asked_ns >= SEARCH_PERIOD_NS - IDLE_SEARCH_PERIOD_NS);
}

static int search(struct display *display, int64_t now_ns)
{
	int error = read_list(display);
	array_for_each(struct layer, layer, &display->layers) {
		if (!layer->is_listed)
			let_go(display, layer);
		else if (!layer->listed_ns)
			layer->listed_ns = now_ns;
	}
	array_for_each(struct layer, layer, &display->layers) {
		if (!error && layer->is_listed && is_worth_asking(layer, now_ns))
			error = poll_layer(display, layer);
	}
	/* Polls come a little early or late, and must not miss their search by that. */
	display->next_search_ns =
		now_ns +
		(has_game_drawing(display) ? SEARCH_PERIOD_NS : IDLE_SEARCH_PERIOD_NS * 9 / 10);
	array_for_each(struct layer, layer, &display->layers) {
		if (!error && is_main_game(display, layer) && !layer->is_drawing)
			add_event(display, DISPLAY_OVERDUE, layer,
				  layer->present_ns + display->offset_ns);
	}
	return error;
}

/* Only a suspend moves it. The readings' jitter would make one overdue frame seem several. */
static void update_offset(struct display *display)
{
	int64_t offset_ns = clock_offset_ns(CLOCK_MONOTONIC);
	if (offset_ns - display->offset_ns > NS_PER_MS)
		display->offset_ns = offset_ns;
}

int display_poll(struct display *display)
{
	update_offset(display);
	int64_t now_ns = display->platform->now_ns();
	display->events.size = 0;
	display->has_bad_answer = false;
	display->period_ns = IDLE_SEARCH_PERIOD_NS;
	bool had_game = has_game_drawing(display);
	array_for_each(struct layer, layer, &display->layers) {
		bool is_followed = layer->is_drawing || is_main_game(display, layer);
		int error = is_followed ? poll_layer(display, layer) : 0;
		if (error)
			return error;
	}

	/* Only the list tells a game that has stopped from one whose surface has gone. */
	bool has_stopped = had_game && !has_game_drawing(display);
	int error = has_stopped || now_ns >= display->next_search_ns ? search(display, now_ns) : 0;
	return !error && display->has_bad_answer ? -EBADMSG : error;
}
