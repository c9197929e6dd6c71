#include "metrics/run.h"

#include <stdlib.h>

#include "metrics/label.h"

void track_destroy(struct track *track)
{
	series_finish(&track->series);
	array_finish(&track->residency);
	free(track);
}

bool track_is_common(const struct track *track)
{
	return role_is_common(track->role) && track->role != ROLE_THERMAL_THROTTLING &&
	       track->role != ROLE_POWER_THROTTLING;
}

struct series *frames_series(struct frames *frames, size_t index)
{
	struct series *all[FRAMES_SERIES_COUNT] = { &frames->gpu_ms, &frames->cpu_ms,
						    &frames->interval_ms, &frames->thread_cpu_ms,
						    &frames->compile_ms };
	return all[index];
}

void frames_destroy(struct frames *frames)
{
	for (size_t i = 0; i < FRAMES_SERIES_COUNT; i++)
		series_finish(frames_series(frames, i));
	pacing_finish(&frames->pacing);
	free(frames);
}

void run_destroy(struct run *run)
{
	if (!run)
		return;
	array_for_each(struct track *, track, &run->tracks)
		track_destroy(*track);
	array_for_each(struct track *, track, &run->system_tracks)
		track_destroy(*track);
	array_for_each(struct frames *, frames, &run->frames)
		frames_destroy(*frames);
	array_for_each(struct frames *, submissions, &run->submissions)
		frames_destroy(*submissions);
	array_for_each(struct gap *, gap, &run->gaps)
		free(*gap);
	array_for_each(struct finding, finding, &run->findings) {
		free(finding->text);
		array_finish(&finding->evidence);
	}
	struct array *lists[] = { &run->tracks,      &run->frames,     &run->gpus,
				  &run->sources_off, &run->gaps,       &run->gap_spans,
				  &run->marks,       &run->findings,   &run->system_tracks,
				  &run->sleeps,      &run->submissions };
	for (size_t i = 0; i < ARRAY_LEN(lists); i++)
		array_finish(lists[i]);
	map_finish(&run->command.pids, NULL);
	map_finish(&run->refused_apps, map_destroy_array);
	map_finish(&run->texts, NULL);
	free(run->verdict);
	free(run);
}

const struct track *run_track(const struct run *run, int32_t gpu_id, int32_t pid, enum role role)
{
	const struct array *tracks = gpu_id == NO_GPU ? &run->system_tracks : &run->tracks;
	array_for_each(struct track *const, track, tracks) {
		if ((*track)->gpu_id == gpu_id && !(*track)->tid && (*track)->pid == pid &&
		    (*track)->role == role)
			return *track;
	}
	return NULL;
}

bool run_judges(const struct run *run, int32_t pid)
{
	return !run->command.program || pid == 0 || map_search(&run->command.pids, MAP_KEY(pid, 0));
}

struct pretty run_moment(const struct run *run, int64_t time_ns)
{
	return pretty_moment(time_ns - run->origin_ns, run->last_ns - run->origin_ns);
}

int64_t run_frame_start_ns(const struct run *run, const struct frame_times *frame)
{
	return MAX(frame_end_ns(frame) - frame->interval_ns, run->begin_ns);
}

double frames_per_second(const struct frames *frames)
{
	double interval_ms = tally_mean(frames->interval_ms.total);
	return interval_ms > 0 ? 1000 / interval_ms : NAN;
}

double series_low_fps(const struct series *interval_ms, double percent)
{
	struct array bins = { 0 };
	histogram_list(&interval_ms->histogram, &bins);
	const struct histogram_bin *all = bins.data;
	double wanted = ceil((double)interval_ms->samples / (100 / percent));
	double taken = 0, sum_ms = 0;
	for (size_t i = array_count(&bins, *all); i-- > 0 && taken < wanted;) {
		double count = fmin((double)all[i].weight, wanted - taken);
		sum_ms += count * all[i].value;
		taken += count;
	}
	array_finish(&bins);
	return sum_ms > 0 ? 1000 * taken / sum_ms : NAN;
}

double frames_low_fps(const struct frames *frames, double percent)
{
	return series_low_fps(&frames->interval_ms, percent);
}

double frames_energy_mj(const struct run *run, const struct frames *frames)
{
	if (!frames_are_main(frames) || !frames->is_judged)
		return NAN;
	const struct track *power = run_track(run, NO_GPU, 0, ROLE_BATTERY_POWER);
	const struct timeline *intervals = &frames->interval_ms.timeline;
	const struct tally *buckets = intervals->buckets.data;
	double energy_mj = 0, count = 0;
	for (size_t i = 0; power && i < array_count(&intervals->buckets, *buckets); i++) {
		int64_t index = intervals->first + (int64_t)i;
		double watts = tally_mean(timeline_tally(&power->series.timeline,
							 index << intervals->shift,
							 (index + 1) << intervals->shift));
		if (!isnan(watts)) {
			energy_mj += watts * buckets[i].sum;
			count += buckets[i].weight;
		}
	}
	return count > 0 ? energy_mj / count : NAN;
}

bool frames_are_main(const struct frames *frames)
{
	return frames->main == frames;
}

bool frames_are_on_queue(const struct frames *frames)
{
	return frames->kind != FRAME_KIND_FRAME && frames->api != FRAME_API_GL;
}

double frames_gpu_total_ms(const struct frames *frames)
{
	return fmax(tally_mean(frames->gpu_ms.total), 0) * (double)frames->count;
}

double frames_runs_per_frame(const struct frames *pass)
{
	return pass->main ? (double)pass->count / (double)pass->main->count : NAN;
}

/* With under this share timed, the rest could hide too much. */
#define LEAST_TIMED_SHARE 0.9

double frames_gpu_ms_per_second(const struct frames *submissions)
{
	int64_t duration_ns = submissions->last_end_ns - submissions->first_ns;
	double timed = (double)submissions->gpu_ms.samples / (double)submissions->count;
	return duration_ns > 0 && timed >= LEAST_TIMED_SHARE
		       ? 1000 * (double)submissions->busy_ns / (double)duration_ns
		       : NAN;
}
