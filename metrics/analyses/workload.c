#include "metrics/analyses/workload.h"

#include <string.h>

/* Buckets that share their frames would look less noisy than they are. */
#define LEAST_FRAMES_PER_BUCKET 4

const struct measure_info measures[MEASURE_COUNT] = {
	[GPU_TIME] = { "GPU time per frame", "ms", ROLE_NONE },
	[CPU_TIME] = { "CPU time per frame", "ms", ROLE_NONE },
	[INTERVAL] = { "Frame interval", "ms", ROLE_NONE },
	[OWN_BUSY] = { "GPU busy of the process", "%", ROLE_NONE },
	[BUSY] = { NAME_BUSY, "%", ROLE_BUSY },
	[FREQUENCY] = { NAME_FREQUENCY, "Hz", ROLE_FREQUENCY },
	[FREQUENCY_LIMIT] = { NAME_FREQUENCY_LIMIT, "Hz", ROLE_FREQUENCY_LIMIT },
	[TEMPERATURE] = { NAME_TEMPERATURE, "C", ROLE_TEMPERATURE },
	[POWER] = { NAME_POWER, "W", ROLE_POWER },
	[POWER_LIMIT] = { NAME_POWER_LIMIT, "W", ROLE_POWER_LIMIT },
	[POWER_THROTTLING] = { NAME_POWER_THROTTLING, "%", ROLE_POWER_THROTTLING },
	[THERMAL_THROTTLING] = { NAME_THERMAL_THROTTLING, "%", ROLE_THERMAL_THROTTLING },
	[THERMAL_STATUS] = { NAME_THERMAL_STATUS, "", ROLE_THERMAL_STATUS },
	[CYCLES] = { "GPU cycles per frame", "", ROLE_NONE },
	[THREAD_RUNNING] = { NAME_THREAD_RUNNING, "%", ROLE_NONE },
	[THREAD_WAITING] = { NAME_THREAD_WAITING, "%", ROLE_NONE },
	[CORES_USED] = { NAME_CORES_USED, "", ROLE_CORES_USED },
	[CPU_FREQUENCY] = { NAME_CPU_FREQUENCY, "Hz", ROLE_CPU_FREQUENCY },
	[CPU_FREQUENCY_LIMIT] = { NAME_CPU_FREQUENCY_LIMIT, "Hz", ROLE_CPU_FREQUENCY_LIMIT },
	[CPU_TOP_FREQUENCY] = { NAME_CPU_TOP_FREQUENCY, "Hz", ROLE_CPU_TOP_FREQUENCY },
	[CORES_ALLOWED] = { NAME_CORES_ALLOWED, "", ROLE_CORES_ALLOWED },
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

int32_t gpu_of_frames(const struct run *run, const struct frames *frames)
{
	/* A phone has one GPU, though a Pixel's traces give its second clock as another. */
	int32_t gpu_id = gpu_of_process(run, frames->pid);
	struct track *const *tracks = run->tracks.data;
	return gpu_id == NO_GPU && frames->api == FRAME_API_DISPLAY && run->tracks.size
		       ? tracks[0]->gpu_id
		       : gpu_id;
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
		values[i] = series ? tally_mean(grid_bucket(grid, series, i)) : NAN;
}

static const struct series *series_if(const struct track *track)
{
	return track ? &track->series : NULL;
}

const struct track *workload_track(const struct workload *workload, int32_t pid, enum role role)
{
	return workload->gpu_id == NO_GPU
		       ? NULL
		       : run_track(workload->grid.run, workload->gpu_id, pid, role);
}

static const struct series *series_of(const struct workload *workload, enum measure measure)
{
	const struct frames *frames = workload->frames;
	const struct run *run = workload->grid.run;
	enum role role = measures[measure].role;
	switch (measure) {
	case GPU_TIME:
		return frames ? &frames->gpu_ms : NULL;
	case CPU_TIME:
		return frames ? &frames->cpu_ms : NULL;
	case INTERVAL:
		return frames ? &frames->interval_ms : NULL;
	case OWN_BUSY:
		return workload->pid ? series_if(workload_track(workload, workload->pid, ROLE_BUSY))
				     : NULL;
	case CORES_USED:
	case CORES_ALLOWED:
		return series_if(run_track(run, NO_GPU, workload->pid, role));
	case THERMAL_STATUS:
	case CPU_FREQUENCY:
	case CPU_FREQUENCY_LIMIT:
	case CPU_TOP_FREQUENCY:
		return series_if(run_track(run, NO_GPU, 0, role));
	default:
		return role == ROLE_NONE ? NULL : series_if(workload_track(workload, 0, role));
	}
}

/* The tracks of one thread are next to each other. */
static const struct track *waiting_track(const struct array *tracks, struct track *const *running)
{
	struct track *const *first = tracks->data, *const *track = running;
	struct track *const *end = first + array_count(tracks, struct track *);
	while (track > first && track[-1]->tid == (*running)->tid)
		track--;
	for (; track < end && (*track)->tid == (*running)->tid; track++) {
		if ((*track)->role == ROLE_THREAD_WAITING)
			return *track;
	}
	return NULL;
}

static void add_thread(struct workload *workload, const struct track *running,
		       const struct track *waiting)
{
	double *most_running = workload->values[THREAD_RUNNING];
	double *most_waiting = workload->values[THREAD_WAITING];
	for (size_t i = 0; i < workload->grid.count; i++) {
		struct segment bucket = { i, i + 1 };
		double ran = share_of(&workload->grid, running, bucket);
		double waited = waiting && ran > 0 ? share_of(&workload->grid, waiting, bucket) : 0;
		if (ran > 0 && !(ran + waited <= most_running[i] + most_waiting[i])) {
			most_running[i] = ran;
			most_waiting[i] = waited;
			workload->threads[i] = running;
		}
	}
}

/* Where no thread was followed, the frames still say how long the one that draws them ran. */
static void find_busiest_threads(struct workload *workload)
{
	const struct array *tracks = &workload->grid.run->system_tracks;
	array_for_each(struct track *const, track, tracks) {
		if ((*track)->pid == workload->pid && (*track)->role == ROLE_THREAD_RUNNING)
			add_thread(workload, *track, waiting_track(tracks, track));
	}
	double drawing_ms[GRID_BUCKETS];
	fill(&workload->grid, &workload->frames->thread_cpu_ms, drawing_ms);
	double(*values)[GRID_BUCKETS] = workload->values;
	for (size_t i = 0; i < workload->grid.count; i++) {
		if (workload->threads[i])
			continue;
		values[THREAD_RUNNING][i] = 100 * drawing_ms[i] / values[INTERVAL][i];
		if (isnan(values[THREAD_RUNNING][i]) && values[CORES_USED][i] < IDLE_CORES)
			values[THREAD_RUNNING][i] = 100 * values[CORES_USED][i];
	}
}

const char *software_driver_of(const struct frames *frames)
{
	static const char *const names[] = { "softpipe", "llvmpipe", "SwiftShader" };
	for (size_t i = 0; frames->renderer && i < ARRAY_LEN(names); i++) {
		if (strstr(frames->renderer, names[i]))
			return names[i];
	}
	return NULL;
}

static void derive(struct workload *workload)
{
	double awake[GRID_BUCKETS];
	fill(&workload->grid, series_if(workload_track(workload, 0, ROLE_AWAKE)), awake);
	const struct track *limit = workload_track(workload, 0, ROLE_FREQUENCY_LIMIT);
	workload->top_hz = limit ? fmax(limit->peak, tally_max(limit->series.total)) : NAN;

	/* Without timer queries, busy time gives the time per frame. A phone has only the GPU's. */
	workload->counts_all_busy_time = workload->frames && !workload->frames->gpu_ms.samples &&
					 !series_of(workload, OWN_BUSY);
	enum measure busy = workload->counts_all_busy_time ? BUSY : OWN_BUSY;
	double(*values)[GRID_BUCKETS] = workload->values;
	for (size_t i = 0; i < workload->grid.count; i++) {
		if (awake[i] > 0)
			values[FREQUENCY][i] /= awake[i];
		if (values[FREQUENCY][i] == 0)
			values[FREQUENCY][i] = NAN;
		if (isnan(values[GPU_TIME][i]))
			values[GPU_TIME][i] = values[busy][i] / 100 * values[INTERVAL][i];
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
	workload->software_driver = frames ? software_driver_of(frames) : NULL;

	const struct track *heaviest =
		frames ? NULL : early_heaviest_process(&workload->grid, gpu_id);
	if (frames || heaviest) {
		workload->pid = frames ? frames->pid : heaviest->pid;
		workload->process = frames ? frames->process : heaviest->process;
	}
	for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
		fill(&workload->grid, series_of(workload, measure), workload->values[measure]);
	derive(workload);
	if (frames)
		find_busiest_threads(workload);
	return workload;
}

struct levels workload_levels(const struct workload *workload, struct segment segment)
{
	/* What the GPU did before the app started or after it quit says nothing of its frames. */
	struct segment drawn = segment;
	while (drawn.first < drawn.end && isnan(workload->values[INTERVAL][drawn.first]))
		drawn.first++;
	while (drawn.first < drawn.end && isnan(workload->values[INTERVAL][drawn.end - 1]))
		drawn.end--;

	struct levels levels = { .segment = drawn.first < drawn.end ? drawn : segment };
	for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
		levels.of[measure] = median_of(workload->values[measure], levels.segment);
	return levels;
}

const struct track *workload_thread(const struct workload *workload, struct segment segment)
{
	const struct track *best = NULL;
	size_t most = 0;
	for (size_t i = segment.first; i < segment.end; i++) {
		size_t count = 0;
		for (size_t j = i; j < segment.end; j++)
			count += workload->threads[j] == workload->threads[i];
		if (count > most) {
			most = count;
			best = workload->threads[i];
		}
	}
	return best;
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
