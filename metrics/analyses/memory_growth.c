/* Memory kept growing, as against a load that levels off. */
#include "base/clock.h"
#include "metrics/analyses/wording.h"
#include "metrics/sort.h"

/* A track's life is cut into parts. The lowest value of each shows what is never given back. */
#define PARTS 12
#define LEAST_RISING_PARTS 5
#define LEAST_LIFE_NS (5 * NS_PER_S)
#define LEAST_BYTES (16 << 20)
#define LEAST_RATIO 1.05
#define MOST_FINDINGS 3

struct growth {
	const struct track *track;
	int64_t begin_ns, end_ns;
	double before_bytes, after_bytes;
};

static struct segment life_of(const struct grid *grid, const struct track *track)
{
	struct segment life = { 0, grid->count };
	while (life.first < life.end && grid_bucket(grid, &track->series, life.first).weight == 0)
		life.first++;
	while (life.first < life.end && grid_bucket(grid, &track->series, life.end - 1).weight == 0)
		life.end--;
	/* A process frees its memory as it exits. */
	life.end -= life.first < life.end;
	return life;
}

/* Returns the part from which the floor climbs to the end, or PARTS if it does not. */
static size_t start_of_climb(const double floors[PARTS])
{
	/* The first part is for loading, which says nothing of what follows. */
	size_t first = PARTS - 1;
	while (first > 1 && floors[first] >= floors[first - 1] / 1.005)
		first--;
	double total = floors[PARTS - 1] - floors[first], least_step = total / (4 * PARTS);
	while (first < PARTS - 1 && floors[first + 1] - floors[first] < least_step)
		first++;

	size_t rises = 0, last_rise = 0;
	for (size_t i = first + 1; i < PARTS; i++) {
		if (floors[i] - floors[i - 1] >= least_step) {
			rises++;
			last_rise = i;
		}
	}
	bool is_notable = total >= LEAST_BYTES && floors[PARTS - 1] >= LEAST_RATIO * floors[first];
	return is_notable && rises >= LEAST_RISING_PARTS && last_rise >= PARTS - 2 ? first : PARTS;
}

static void add_growth(const struct grid *grid, const struct track *track, struct array *found)
{
	struct tally total = track->series.total;
	if (total.weight < LEAST_LIFE_NS || total.max - total.min < LEAST_BYTES)
		return;
	struct segment life = life_of(grid, track);
	size_t length = life.end - life.first, starts[PARTS + 1];
	if (length < PARTS)
		return;

	double floors[PARTS];
	for (size_t i = 0; i <= PARTS; i++)
		starts[i] = life.first + length * i / PARTS;
	for (size_t i = 0; i < PARTS; i++)
		floors[i] = tally_min(grid_tally(grid, &track->series,
						 (struct segment){ starts[i], starts[i + 1] }));
	size_t first = start_of_climb(floors);
	if (first == PARTS)
		return;

	double last = tally_min(grid_bucket(grid, &track->series, life.end - 1));
	struct growth growth = { track, grid_time(grid, starts[first]),
				 grid_time(grid, life.end - 1), floors[first],
				 fmax(last, floors[PARTS - 1]) };
	array_append(found, &growth, sizeof(growth));
}

/* Processes before devices, and the most first. */
static int compare_growth(const void *left, const void *right)
{
	const struct growth *a = left, *b = right;
	if (!a->track->pid != !b->track->pid)
		return a->track->pid ? -1 : 1;
	return a->after_bytes - a->before_bytes > b->after_bytes - b->before_bytes ? -1 : 1;
}

static void say_growth(struct run *run, const struct growth *growth)
{
	const struct track *track = growth->track;
	struct finding *finding = finding_begin(run, &memory_growth_analysis, growth->begin_ns,
						track->gpu_id, track->pid, track->process);
	say_when(finding, run, growth->end_ns);
	if (track->pid)
		finding_say(finding, "the %s memory of %s",
			    track->gpu_id == NO_GPU ? "resident" : "GPU",
			    process_label(track->process, track->pid).text);
	else
		finding_say(finding, "the memory in use on GPU %d", (int)track->gpu_id);
	double minutes = (double)(growth->end_ns - growth->begin_ns) / (60 * NS_PER_S);
	finding_say(
		finding, " grew %s, or %s a minute, and did not level off.",
		pretty_from_to(growth->before_bytes, growth->after_bytes, "B").text,
		pretty_quantity((growth->after_bytes - growth->before_bytes) / minutes, "B").text);
	if (track->gpu_id == NO_GPU)
		finding_say(finding, " It draws on the CPU, so that includes its textures.");
	finding->advice =
		"Look for textures or buffers that are made again and again, and never freed.";
	finding_cite(finding, roles[track->role].name, "B", growth->before_bytes,
		     growth->after_bytes);
}

/* A software driver has no GPU memory. What would be there is in the app's own. */
static void find_in_software_apps(const struct grid *grid, struct array *found)
{
	const struct run *run = grid->run;
	struct map pids = { 0 };
	array_for_each(struct frames *const, frames, &run->frames) {
		if ((*frames)->is_judged && software_driver_of(*frames))
			map_enter(&pids, MAP_KEY((*frames)->pid, 0));
	}
	array_for_each(struct track *const, track, &run->system_tracks) {
		if ((*track)->role == ROLE_RESIDENT_MEMORY &&
		    map_search(&pids, MAP_KEY((*track)->pid, 0)))
			add_growth(grid, *track, found);
	}
	map_finish(&pids, NULL);
}

static void find_memory_growth(struct run *run)
{
	struct grid grid;
	grid_init(&grid, run, 0);
	struct array found = { 0 };
	array_for_each(struct track *const, track, &run->tracks) {
		if ((*track)->kind == TRACK_MEMORY ||
		    ((*track)->kind == TRACK_PROCESS_MEMORY && run_judges(run, (*track)->pid)))
			add_growth(&grid, *track, &found);
	}
	find_in_software_apps(&grid, &found);
	array_sort(&found, sizeof(struct growth), compare_growth);

	const struct growth *all = found.data;
	for (size_t i = 0; i < MIN(array_count(&found, struct growth), MOST_FINDINGS); i++) {
		bool is_explained = false;
		for (size_t j = 0; j < i; j++)
			is_explained |=
				!all[i].track->pid && all[j].track->gpu_id == all[i].track->gpu_id;
		if (!is_explained)
			say_growth(run, &all[i]);
	}
	array_finish(&found);
}

const struct analysis memory_growth_analysis = {
	.kind = "memory_growth",
	.headline = "memory that kept growing",
	.subject = ABOUT_RUN,
	.find_in_run = find_memory_growth,
};
