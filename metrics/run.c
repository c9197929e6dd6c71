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
	return track->role != ROLE_NONE && track->role != ROLE_THERMAL_THROTTLING &&
	       track->role != ROLE_POWER_THROTTLING;
}

static void frames_destroy(struct frames *frames)
{
	series_finish(&frames->gpu_ms);
	series_finish(&frames->cpu_ms);
	series_finish(&frames->interval_ms);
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
	array_for_each(struct gap *, gap, &run->gaps)
		free(*gap);
	array_for_each(struct finding, finding, &run->findings) {
		free(finding->text);
		array_finish(&finding->evidence);
	}
	struct array *lists[] = { &run->tracks,      &run->frames,   &run->gpus,
				  &run->sources_off, &run->gaps,     &run->gap_spans,
				  &run->marks,       &run->findings, &run->system_tracks,
				  &run->sleeps };
	for (size_t i = 0; i < ARRAY_LEN(lists); i++)
		array_finish(lists[i]);
	map_finish(&run->command.pids, NULL);
	map_finish(&run->refused_apps, map_destroy_array);
	map_finish(&run->texts, NULL);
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

double frames_per_second(const struct frames *frames)
{
	double interval_ms = tally_mean(frames->interval_ms.total);
	return interval_ms > 0 ? 1000 / interval_ms : NAN;
}
