#include "metrics/analyses/workload.h"

#include "base/role.h"

/* Buckets that share their frames would look less noisy than they are. */
#define LEAST_FRAMES_PER_BUCKET 4

const struct measure_name measure_names[MEASURE_COUNT] = {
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

static const enum role measure_roles[MEASURE_COUNT] = {
	[BUSY] = ROLE_BUSY,
	[FREQUENCY] = ROLE_FREQUENCY,
	[FREQUENCY_LIMIT] = ROLE_FREQUENCY_LIMIT,
	[TEMPERATURE] = ROLE_TEMPERATURE,
	[POWER] = ROLE_POWER,
	[POWER_LIMIT] = ROLE_POWER_LIMIT,
	[POWER_THROTTLING] = ROLE_POWER_THROTTLING,
};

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
		if (!is_process_busy(*track, gpu_id) || !run_judges(grid->run, (*track)->pid))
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

static const struct series *find_series(const struct workload *workload, int32_t pid,
					enum role role)
{
	const struct track *track = run_track(workload->grid.run, workload->gpu_id, pid, role);
	return track ? &track->series : NULL;
}

static const struct series *series_of(const struct workload *workload, enum measure measure)
{
	const struct frames *frames = workload->frames;
	switch (measure) {
	case GPU_TIME:
		return frames ? &frames->gpu_ms : NULL;
	case CPU_TIME:
		return frames ? &frames->cpu_ms : NULL;
	case INTERVAL:
		return frames ? &frames->interval_ms : NULL;
	case OWN_BUSY:
		return workload->pid ? find_series(workload, workload->pid, ROLE_BUSY) : NULL;
	default:
		return find_series(workload, 0, measure_roles[measure]);
	}
}

static void derive(struct workload *workload)
{
	double awake[GRID_BUCKETS];
	fill(&workload->grid, find_series(workload, 0, ROLE_AWAKE), awake);
	double(*values)[GRID_BUCKETS] = workload->values;
	for (size_t i = 0; i < workload->grid.count; i++) {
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

struct workload *workload_create(const struct run *run, int32_t gpu_id, const struct frames *frames)
{
	struct workload *workload = xcalloc(1, sizeof(*workload));
	double interval_ms = frames ? fmax(tally_mean(frames->interval_ms.total), 0) : 0;
	grid_init(&workload->grid, run, (int64_t)(LEAST_FRAMES_PER_BUCKET * interval_ms * 1e6));
	workload->gpu_id = gpu_id;
	workload->frames = frames;

	const struct track *heaviest =
		frames ? NULL : early_heaviest_process(&workload->grid, gpu_id);
	if (frames || heaviest) {
		workload->pid = frames ? frames->pid : heaviest->pid;
		workload->process = frames ? frames->process : heaviest->process;
	}
	for (enum measure measure = 0; measure < CYCLES; measure++)
		fill(&workload->grid, series_of(workload, measure), workload->values[measure]);
	derive(workload);
	return workload;
}

struct levels workload_levels(const struct workload *workload, struct segment segment)
{
	/* What the GPU did before the app started or after it quit says nothing of its frames. */
	struct segment drawn = segment;
	while (drawn.first < drawn.end && isnan(workload->values[CPU_TIME][drawn.first]))
		drawn.first++;
	while (drawn.first < drawn.end && isnan(workload->values[CPU_TIME][drawn.end - 1]))
		drawn.end--;

	struct levels levels = { .segment = drawn.first < drawn.end ? drawn : segment };
	for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
		levels.of[measure] = median_of(workload->values[measure], levels.segment);
	return levels;
}

struct rival workload_rival(const struct workload *workload, struct segment before,
			    struct segment after)
{
	struct rival best = { 0 };
	array_for_each(struct track *const, track, &workload->grid.run->tracks) {
		if (!workload->pid || (*track)->pid == workload->pid ||
		    !is_process_busy(*track, workload->gpu_id))
			continue;
		struct rival rival = { *track, share_of(&workload->grid, *track, before),
				       share_of(&workload->grid, *track, after) };
		if (!best.track || rival.after - rival.before > best.after - best.before)
			best = rival;
	}
	return best;
}
