#include "metrics/findings/subject.h"

#include "base/clock.h"
#include "base/role.h"

#define LEAST_BUCKET_NS (50 * NS_PER_MS)

/* Buckets that share their frames would look less noisy than they are. */
#define LEAST_FRAMES_PER_BUCKET 4

const struct quantity_name quantity_names[QUANTITY_COUNT] = {
	[GPU_TIME] = { "GPU time per frame", "ms" },
	[CPU_TIME] = { "CPU time per frame", "ms" },
	[INTERVAL] = { "Frame interval", "ms" },
	[OWN_BUSY] = { "GPU busy of the process", "%" },
	[BUSY] = { NAME_BUSY, "%" },
	[FREQUENCY] = { NAME_FREQUENCY, "Hz" },
	[FREQUENCY_LIMIT] = { NAME_FREQUENCY_LIMIT, "Hz" },
	[TEMPERATURE] = { NAME_TEMPERATURE, "C" },
	[POWER] = { NAME_POWER, "W" },
	[POWER_LIMIT] = { NAME_POWER_LIMIT, "W" },
	[POWER_THROTTLING] = { NAME_POWER_THROTTLING, "%" },
	[CYCLES] = { "GPU cycles per frame", "" },
};

static const enum role quantity_roles[QUANTITY_COUNT] = {
	[BUSY] = ROLE_BUSY,
	[FREQUENCY] = ROLE_FREQUENCY,
	[FREQUENCY_LIMIT] = ROLE_FREQUENCY_LIMIT,
	[TEMPERATURE] = ROLE_TEMPERATURE,
	[POWER] = ROLE_POWER,
	[POWER_LIMIT] = ROLE_POWER_LIMIT,
	[POWER_THROTTLING] = ROLE_POWER_THROTTLING,
};

void grid_init(struct grid *grid, const struct run *run, int64_t least_width_ns)
{
	unsigned shift = timeline_shift_for(run->begin_ns, run->end_ns, FINDINGS_BUCKETS);
	while (INT64_C(1) << shift < MAX(least_width_ns, LEAST_BUCKET_NS))
		shift++;
	int64_t last_ns = MAX(run->begin_ns, run->end_ns - 1);
	*grid = (struct grid){ run, shift,
			       (size_t)((last_ns >> shift) - (run->begin_ns >> shift) + 1) };
}

int64_t grid_time(const struct grid *grid, size_t index)
{
	const struct run *run = grid->run;
	int64_t time_ns = ((run->begin_ns >> grid->shift) + (int64_t)index) << grid->shift;
	return MIN(MAX(time_ns, run->begin_ns), run->end_ns);
}

struct tally grid_tally(const struct grid *grid, const struct series *series,
			struct segment segment)
{
	return timeline_tally(&series->timeline, grid_time(grid, segment.first),
			      grid_time(grid, segment.end));
}

static bool is_process_busy(const struct track *track, int32_t gpu_id)
{
	return track->kind == TRACK_PROCESS_COUNTER && track->gpu_id == gpu_id &&
	       track->role == ROLE_BUSY;
}

/* Time outside a process's life counts as idle. */
static double share_of(const struct grid *grid, const struct track *busy, struct segment segment)
{
	int64_t duration_ns = grid_time(grid, segment.end) - grid_time(grid, segment.first);
	return duration_ns ? grid_tally(grid, &busy->series, segment).sum / (double)duration_ns : 0;
}

int32_t gpu_of_process(const struct run *run, int32_t pid)
{
	const struct track *best = NULL;
	double best_score = -1;
	array_for_each(struct track *const, each, &run->tracks) {
		/* Work done counts first; memory held only breaks the tie. */
		const struct track *track = *each;
		double sum = track->series.total.sum;
		double score = is_process_busy(track, track->gpu_id) ? sum : sum / (1 + fabs(sum));
		if (pid && track->pid == pid && score > best_score) {
			best = track;
			best_score = score;
		}
	}
	if (best)
		return best->gpu_id;

	struct track *const *tracks = run->tracks.data;
	size_t count = array_count(&run->tracks, struct track *);
	return count && tracks[0]->gpu_id == tracks[count - 1]->gpu_id ? tracks[0]->gpu_id : NO_GPU;
}

static const struct track *early_heaviest_process(const struct grid *grid, int32_t gpu_id)
{
	const struct track *heaviest = NULL;
	double most = 0;
	array_for_each(struct track *const, track, &grid->run->tracks) {
		if (!is_process_busy(*track, gpu_id))
			continue;
		double share = share_of(grid, *track, (struct segment){ 0, (grid->count + 3) / 4 });
		if (share > most) {
			most = share;
			heaviest = *track;
		}
	}
	return heaviest;
}

static void fill(const struct grid *grid, const struct series *series, double *values)
{
	for (size_t i = 0; i < grid->count; i++)
		values[i] =
			series ? tally_mean(grid_tally(grid, series, (struct segment){ i, i + 1 }))
			       : NAN;
}

static const struct series *find_series(const struct subject *subject, int32_t pid, enum role role)
{
	const struct track *track = run_track(subject->grid.run, subject->gpu_id, pid, role);
	return track ? &track->series : NULL;
}

static const struct series *series_of(const struct subject *subject, enum quantity quantity)
{
	const struct frames *frames = subject->frames;
	switch (quantity) {
	case GPU_TIME:
		return frames ? &frames->gpu_ms : NULL;
	case CPU_TIME:
		return frames ? &frames->cpu_ms : NULL;
	case INTERVAL:
		return frames ? &frames->interval_ms : NULL;
	case OWN_BUSY:
		return subject->pid ? find_series(subject, subject->pid, ROLE_BUSY) : NULL;
	default:
		return find_series(subject, 0, quantity_roles[quantity]);
	}
}

static void derive(struct subject *subject)
{
	double awake[FINDINGS_BUCKETS];
	fill(&subject->grid, find_series(subject, 0, ROLE_AWAKE), awake);
	double(*values)[FINDINGS_BUCKETS] = subject->values;
	for (size_t i = 0; i < subject->grid.count; i++) {
		if (awake[i] > 0)
			values[FREQUENCY][i] /= awake[i];
		if (values[FREQUENCY][i] == 0)
			values[FREQUENCY][i] = NAN;
		/* Without timer queries, the process's busy time gives its time per frame. */
		if (isnan(values[GPU_TIME][i]))
			values[GPU_TIME][i] = values[OWN_BUSY][i] / 100 * values[INTERVAL][i];
		values[CYCLES][i] = values[GPU_TIME][i] / 1000 * values[FREQUENCY][i];
	}
}

struct subject *subject_create(const struct run *run, int32_t gpu_id, const struct frames *frames)
{
	struct subject *subject = xcalloc(1, sizeof(*subject));
	double interval_ms = frames ? fmax(tally_mean(frames->interval_ms.total), 0) : 0;
	grid_init(&subject->grid, run, (int64_t)(LEAST_FRAMES_PER_BUCKET * interval_ms * 1e6));
	subject->gpu_id = gpu_id;
	subject->frames = frames;

	const struct track *heaviest =
		frames ? NULL : early_heaviest_process(&subject->grid, gpu_id);
	if (frames || heaviest) {
		subject->pid = frames ? frames->pid : heaviest->pid;
		subject->process = frames ? frames->process : heaviest->process;
	}
	for (enum quantity quantity = 0; quantity < CYCLES; quantity++)
		fill(&subject->grid, series_of(subject, quantity), subject->values[quantity]);
	derive(subject);
	return subject;
}

struct levels subject_levels(const struct subject *subject, struct segment segment)
{
	/* What the GPU did before the app started or after it quit says nothing of its frames. */
	struct segment drawn = segment;
	while (drawn.first < drawn.end && isnan(subject->values[CPU_TIME][drawn.first]))
		drawn.first++;
	while (drawn.first < drawn.end && isnan(subject->values[CPU_TIME][drawn.end - 1]))
		drawn.end--;

	struct levels levels = { .segment = drawn.first < drawn.end ? drawn : segment };
	for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++)
		levels.of[quantity] = median_of(subject->values[quantity], levels.segment);
	return levels;
}

struct rival subject_rival(const struct subject *subject, struct segment before,
			   struct segment after)
{
	struct rival best = { 0 };
	array_for_each(struct track *const, track, &subject->grid.run->tracks) {
		if (!subject->pid || (*track)->pid == subject->pid ||
		    !is_process_busy(*track, subject->gpu_id))
			continue;
		struct rival rival = { *track, share_of(&subject->grid, *track, before),
				       share_of(&subject->grid, *track, after) };
		if (!best.track || rival.after - rival.before > best.after - best.before)
			best = rival;
	}
	return best;
}
