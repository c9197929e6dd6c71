#include "metrics/reader/apps.h"

#include "metrics/sort.h"

/* A few frames need no buckets that are narrower than one of them, about 17 ms. */
#define FEW_FRAMES_LEAST_SHIFT 24

/* A few frames that are this much slower than the main stream's are not its sequel. */
#define SPARSE_FRAMES 30
#define SPARSE_RATIO 4

static int compare_names(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) : !!a - !!b;
}

static int compare_processes(const struct frames *a, const struct frames *b)
{
	if (a->is_judged != b->is_judged)
		return a->is_judged ? -1 : 1;
	if (a->pid != b->pid)
		return a->pid < b->pid ? -1 : 1;
	int order = compare_names(a->process, b->process);
	return order ? order : compare_names(a->first_name, b->first_name);
}

/* The app's own view of a stream says more than the display's, so it wins if both have it. */
static double weight_of(const struct frames *frames)
{
	if (frames->kind == FRAME_KIND_FRAME)
		return (double)frames->count / (frames->api == FRAME_API_DISPLAY ? 2 : 1);
	return frames_are_on_queue(frames) ? frames_gpu_total_ms(frames) : 0;
}

/* A process has its streams and then its passes, the heaviest first, and then timers by name. */
static int compare_frames(const void *left, const void *right)
{
	const struct frames *a = *(struct frames *const *)left, *b = *(struct frames *const *)right;
	int order = compare_processes(a, b);
	if (order)
		return order;
	if ((a->kind == FRAME_KIND_FRAME) != (b->kind == FRAME_KIND_FRAME))
		return a->kind == FRAME_KIND_FRAME ? -1 : 1;
	if (weight_of(a) != weight_of(b))
		return weight_of(a) > weight_of(b) ? -1 : 1;
	order = compare_names(a->pass, b->pass);
	return order ? order : (a->first_ns > b->first_ns) - (a->first_ns < b->first_ns);
}

static bool could_be_sequel(const struct frames *main_stream, const struct frames *other)
{
	bool is_sparse = other->count < SPARSE_FRAMES &&
			 frames_per_second(main_stream) > SPARSE_RATIO * frames_per_second(other);
	const char *layer = main_stream->display.layer, *other_layer = other->display.layer;
	return other->api == main_stream->api && other->renderer == main_stream->renderer &&
	       (layer == other_layer || !layer || !other_layer) && !is_sparse;
}

static bool ends_before(const void *part, const void *stream)
{
	return (*(struct frames *const *)part)->last_end_ns <
	       ((const struct frames *)stream)->first_ns;
}

/* Puts a stream in its place among others that are in time order, unless it overlaps one. */
static void insert_if_apart(struct array *parts, struct frames *stream)
{
	struct frames **all = parts->data;
	size_t place = array_find_place(parts, sizeof(void *), stream, ends_before);
	if (place == array_count(parts, void *) || all[place]->first_ns > stream->last_end_ns)
		*(struct frames **)array_insert(parts, place, sizeof(void *)) = stream;
}

static void merge_display(struct frames_display *into, const struct frames_display *later)
{
	into->layer = into->layer ? into->layer : later->layer;
	into->dropped += later->dropped;
	into->has_jank_types |= later->has_jank_types;
	for (size_t i = 0; i < DISPLAY_JANK_TYPES; i++)
		into->janks[i] += later->janks[i];
}

static void merge_stream(struct frames *into, struct frames *later)
{
	into->count += later->count;
	into->discarded += later->discarded;
	into->last_end_ns = later->last_end_ns;
	into->no_gpu_reason = later->no_gpu_reason ? later->no_gpu_reason : into->no_gpu_reason;
	into->device_lost_ns = into->device_lost_ns ? into->device_lost_ns : later->device_lost_ns;
	for (size_t i = 0; i < FRAMES_SERIES_COUNT; i++)
		series_merge(frames_series(into, i), frames_series(later, i));
	pacing_merge(&into->pacing, &later->pacing);
	merge_display(&into->display, &later->display);
	later->main = into;
	later->count = 0;
}

/*
 * A surface or a context that is made again may get a new stream, which carries on the old one. So
 * the streams that come wholly before or after the busiest are joined to it. Returns the result.
 */
static struct frames *join_main_stream(struct frames *const *streams, size_t count)
{
	struct array parts = { 0 };
	array_add_pointer(&parts, streams[0]);
	for (size_t i = 1; i < count && streams[i]->kind == FRAME_KIND_FRAME; i++) {
		if (could_be_sequel(streams[0], streams[i]))
			insert_if_apart(&parts, streams[i]);
	}
	struct frames *main_stream = *(struct frames **)parts.data;
	array_for_each(struct frames *, part, &parts) {
		if (*part != main_stream)
			merge_stream(main_stream, *part);
	}
	array_finish(&parts);
	return main_stream;
}

/* A series that has kept all its frames gets only as many buckets as it has of the run's. */
static void flush_series(const struct run *run, struct series *series)
{
	unsigned shift = timeline_shift_for(run->begin_ns, run->end_ns, SERIES_BUCKETS);
	if (series->detail && series->samples <= SERIES_BUCKETS)
		series->timeline.shift = MAX(shift, FEW_FRAMES_LEAST_SHIFT);
	series_flush(series);
}

static void add_to_run(struct run *run, struct frames *frames)
{
	for (size_t i = 0; i < FRAMES_SERIES_COUNT && store_has_memory(run); i++)
		flush_series(run, frames_series(frames, i));
	array_add_pointer(frames->kind == FRAME_KIND_SUBMISSION ? &run->submissions : &run->frames,
			  frames);
}

static void add_statistics(struct frames *main_stream, const struct frames *pass)
{
	for (size_t i = 0; i < FRAME_STATISTIC_COUNT; i++) {
		struct tally *total = &main_stream->statistics[i];
		if (pass->statistics[i].weight > 0)
			*total = (struct tally){
				.max = INFINITY,
				.sum = total->sum +
				       tally_mean(pass->statistics[i]) * (double)pass->count,
				.weight = (double)main_stream->count,
			};
	}
}

static void add_process(struct run *run, struct frames *const *all, size_t count)
{
	struct frames *main_stream = NULL;
	if (all[0]->kind == FRAME_KIND_FRAME) {
		main_stream = join_main_stream(all, count);
		main_stream->main = main_stream;
		add_to_run(run, main_stream);
	}
	size_t stream_count = 1;
	for (size_t i = 0; i < count; i++) {
		struct frames *frames = all[i];
		if (frames == main_stream || frames->count == 0)
			continue;
		frames->main = main_stream;
		if (frames->kind == FRAME_KIND_FRAME)
			frames->stream = stream_count++;
		if (main_stream && frames->pass)
			add_statistics(main_stream, frames);
		if (main_stream && !main_stream->device_lost_ns)
			main_stream->device_lost_ns = frames->device_lost_ns;
		add_to_run(run, frames);
	}
}

/* A process that renamed itself has the name under which it last drew. */
static void settle_names(const struct array *used)
{
	struct map latest = { 0 };
	array_for_each(struct frames *const, each, used) {
		struct map_entry *entry =
			map_enter(&latest, MAP_KEY((*each)->pid, (uintptr_t)(*each)->first_name));
		const struct frames *other = entry->value;
		if (!other || other->last_end_ns < (*each)->last_end_ns)
			entry->value = *each;
	}
	array_for_each(struct frames *const, each, used) {
		const struct frames *other =
			map_find(&latest, MAP_KEY((*each)->pid, (uintptr_t)(*each)->first_name));
		(*each)->process = other->process;
	}
	map_finish(&latest, NULL);
}

void apps_finish(struct reader *reader)
{
	struct run *run = reader->run;
	struct array used = { 0 };
	array_for_each(struct map_entry *, entry, &reader->frames.entries) {
		struct frames *frames = (*entry)->value;
		frames->is_judged = run_judges(run, frames->pid) && !frames->display.is_bystander;
		pacing_flush(&frames->pacing);
		if (frames->count > 0)
			array_add_pointer(&used, frames);
	}
	settle_names(&used);
	array_sort(&used, sizeof(struct frames *), compare_frames);

	struct frames *const *all = used.data;
	size_t count = array_count(&used, struct frames *);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && compare_processes(all[first], all[end]) == 0)
			end++;
		add_process(run, all + first, end - first);
	}
	array_finish(&used);

	array_for_each(struct map_entry *, entry, &reader->frames.entries) {
		struct frames *frames = (*entry)->value;
		struct listed_stream listed = { reader->plan.request, run,
						frames->count > 0 ? frames : frames->main };
		if (reader->plan.request->list_frame && !reader->plan.lists_frames)
			array_append(reader->plan.listed, &listed, sizeof(listed));
		if (frames->count == 0)
			frames_destroy(frames);
	}
	map_finish(&reader->frames, NULL);
}
