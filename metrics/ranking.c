#include "metrics/ranking.h"

#include "metrics/sort.h"

/* By the GPU time that they took, then by memory. */
static int compare_users(const void *left, const void *right)
{
	const struct gpu_user *a = left, *b = right;
	if (a->busy.sum != b->busy.sum)
		return a->busy.sum > b->busy.sum ? -1 : 1;
	if (a->memory.max != b->memory.max)
		return a->memory.max > b->memory.max ? -1 : 1;
	return a->pid < b->pid ? -1 : 1;
}

struct array rank_gpu_users(struct track *const *tracks, size_t count)
{
	struct array users = { 0 };
	struct map processes = { 0 };
	for (size_t i = 0; i < count; i++) {
		const struct track *track = tracks[i];
		struct map_entry *entry =
			map_enter(&processes, MAP_KEY(track->pid, (uintptr_t)track->process));
		struct gpu_user *row = entry->value;
		if (!row) {
			entry->value = row = xcalloc(1, sizeof(*row));
			*row = (struct gpu_user){ track->pid, track->process, TALLY_EMPTY,
						  TALLY_EMPTY };
		}
		if (track->kind == TRACK_PROCESS_MEMORY)
			tally_merge(&row->memory, &track->series.total);
		else if (track->role == ROLE_BUSY)
			tally_merge(&row->busy, &track->series.total);
	}
	array_for_each(struct map_entry *, entry, &processes.entries)
		array_append(&users, (*entry)->value, sizeof(struct gpu_user));
	map_finish(&processes, free);
	array_sort(&users, sizeof(struct gpu_user), compare_users);
	return users;
}

static int compare_apps(const void *left, const void *right)
{
	const struct ranked_app *a = left, *b = right;
	if (a->frames[0]->is_judged != b->frames[0]->is_judged)
		return a->frames[0]->is_judged ? -1 : 1;
	if (a->frames[0]->count != b->frames[0]->count)
		return a->frames[0]->count > b->frames[0]->count ? -1 : 1;
	return a->frames < b->frames ? -1 : 1;
}

struct array rank_drawing_apps(const struct run *run)
{
	struct array apps = { 0 };
	struct frames *const *all = run->frames.data;
	size_t count = array_count(&run->frames, struct frames *);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && all[end]->pid == all[first]->pid &&
		       all[end]->process == all[first]->process)
			end++;
		struct ranked_app app = { all + first, end - first };
		array_append(&apps, &app, sizeof(app));
	}
	array_sort(&apps, sizeof(struct ranked_app), compare_apps);
	return apps;
}

const struct frames *rank_first_renderer(const struct run *run)
{
	const struct array *lists[] = { &run->frames, &run->submissions };
	const struct frames *best = NULL;
	for (size_t i = 0; i < ARRAY_LEN(lists) && !best; i++) {
		array_for_each(struct frames *const, each, lists[i]) {
			const struct frames *frames = *each;
			if (frames->is_judged && frames->renderer && !frames->pass &&
			    (!best || frames->count > best->count))
				best = frames;
		}
	}
	return best;
}
