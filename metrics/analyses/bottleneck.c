/* What bound the GPU, in each stretch in which it was the limit. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/unit.h"
#include "metrics/analyses/limit.h"
#include "metrics/analyses/wording.h"

#define LEAST_STRETCH_NS (500 * NS_PER_MS)
#define LEAST_STRETCH_SHARE 0.02 /* of the run */
#define MOST_STRETCHES 8         /* of one GPU; the longest are told */

static const struct {
	const char *key, *headline, *cause, *advice;
} words[LIMIT_COUNT] = {
	[LIMIT_ARITHMETIC] = { "arithmetic", "an arithmetic bottleneck", "bound by arithmetic",
			       "Try simpler shaders or kernels, 16-bit precision, or fewer "
			       "pixels." },
	[LIMIT_TEXTURE] = { "texture", "a texture bottleneck", "bound by texturing",
			    "Try fewer samples, simpler filtering, mipmaps and compressed "
			    "textures." },
	[LIMIT_VARYING] = { "varying", "an interpolation bottleneck",
			    "bound by interpolating varyings",
			    "Try fewer inputs to fragment shaders, at 16-bit precision." },
	[LIMIT_LOAD_STORE] = { "load_store", "a load/store bottleneck", "bound by loads and stores",
			       "Try fewer and wider buffer accesses, and look for register "
			       "spills." },
	[LIMIT_GEOMETRY] = { "geometry", "a geometry bottleneck", "bound by geometry",
			     "Try simpler meshes at a distance, culling before the draw, and "
			     "smaller vertices." },
	[LIMIT_BANDWIDTH] = { "bandwidth", "a bandwidth bottleneck", "bound by memory bandwidth",
			      "Try smaller or compressed formats, and merge passes or kernels so "
			      "that data stays on the chip." },
	[LIMIT_OCCUPANCY] = { "occupancy", "an occupancy bottleneck",
			      "bound by too few threads to hide its waits",
			      "Try shaders that need fewer registers, as at 16-bit precision." },
	[LIMIT_TENSOR] = { "tensor", "a tensor bottleneck", "bound by its tensor cores",
			   "Try a narrower number format, or smaller matrices." },
	[LIMIT_DEPENDENCIES] = { "dependencies", "a dependency bottleneck",
				 "bound by work that waited for other work",
				 "Try narrower barriers and fewer passes, so that they can "
				 "overlap." },
	[LIMIT_UNCLEAR] = { "unclear", "no clear bottleneck in a full GPU",
			    "full, but no one limit stands out",
			    "Change one thing at a time, such as the resolution or the batch size, "
			    "and compare the runs." },
};

struct study {
	const struct workload *workload;
	const struct track *tracks[ROLE_COUNT];
	double values[ROLE_COUNT][GRID_BUCKETS]; /* in the role's unit; only where it has a track */
};

struct stretch {
	struct segment segment;
	enum limit limit;
};

static struct study *study_create(const struct workload *workload)
{
	struct study *study = xcalloc(1, sizeof(*study));
	study->workload = workload;
	for (enum role role = ROLE_NONE + 1; role < ROLE_COUNT; role++) {
		const struct track *track = workload_track(workload, 0, role);
		study->tracks[role] = track;
		for (size_t i = 0; track && i < workload->grid.count; i++)
			study->values[role][i] = grid_reading(&workload->grid, track, i);
	}
	return study;
}

static double reading(const struct study *study, enum role role, struct segment segment)
{
	return study->tracks[role] ? median_of(study->values[role], segment) : NAN;
}

static bool gpu_was_the_limit(const struct workload *workload, struct segment segment)
{
	struct levels levels = workload_levels(workload, segment);
	return workload->frames ? gpu_fills_frames(levels.of) && frames_fall_short(levels.of)
				: gpu_is_saturated(levels.of);
}

static struct limit_diagnosis diagnose(const struct study *study, struct segment segment)
{
	if (!gpu_was_the_limit(study->workload, segment))
		return (struct limit_diagnosis){ .limit = LIMIT_NONE };
	double of[ROLE_COUNT];
	for (enum role role = ROLE_NONE; role < ROLE_COUNT; role++)
		of[role] = reading(study, role, segment);
	return limit_diagnose(of);
}

static size_t length_of(const struct stretch *stretch)
{
	return stretch->segment.end - stretch->segment.first;
}

/* A stretch is judged as a whole, and joins the one before if that has the same limit. */
static size_t add_stretch(const struct study *study, struct stretch *stretches, size_t count,
			  struct segment segment)
{
	enum limit limit = diagnose(study, segment).limit;
	if (count && stretches[count - 1].limit == limit)
		stretches[count - 1].segment.end = segment.end;
	else
		stretches[count++] = (struct stretch){ segment, limit };
	return count;
}

/* Cuts the run wherever another answer begins and lasts. Returns the number of stretches. */
static size_t find_stretches(const struct study *study, struct stretch *stretches)
{
	const struct grid *grid = &study->workload->grid;
	size_t least = MAX((size_t)(LEAST_STRETCH_NS >> grid->shift) + 1,
			   (size_t)(LEAST_STRETCH_SHARE * (double)grid->count));
	size_t count = 0, reach = least / 2;
	struct stretch current = { .limit = LIMIT_COUNT }, latest = current;
	for (size_t i = 0; i < grid->count; i++) {
		struct segment around = { i - MIN(i, reach), MIN(i + reach + 1, grid->count) };
		enum limit limit = diagnose(study, around).limit;
		if (limit != latest.limit)
			latest = (struct stretch){ { i, i }, limit };
		latest.segment.end++;
		if (length_of(&latest) < least || limit == current.limit)
			continue;
		current.segment.end = latest.segment.first;
		if (length_of(&current) >= least) {
			count = add_stretch(study, stretches, count, current.segment);
			current = latest;
		}
		current.limit = limit;
	}
	current.segment.end = grid->count;
	return length_of(&current) >= least ? add_stretch(study, stretches, count, current.segment)
					    : count;
}

/* Counters go by the names that the trace has for them, since users will look them up there. */
static void say_evidence(struct finding *finding, const struct study *study, struct segment segment)
{
	struct limit_diagnosis diagnosis = diagnose(study, segment);
	const char *joint = ":";
	for (size_t i = 0; i < LIMIT_MOST_EVIDENCE; i++) {
		enum role role = diagnosis.evidence[i];
		double value = reading(study, role, segment);
		if (isnan(value))
			continue;
		const char *name = study->tracks[role]->name;
		const char *unit = roles[role].unit == UNIT_PERCENT ? "%" : "B/s";
		finding_say(finding, "%s %s %s", joint, name, pretty_quantity(value, unit).text);
		finding_cite(finding, name, unit, NAN, value);
		joint = ",";
	}
	finding_say(finding, ".");
}

static void tell_stretch(struct run *run, const struct study *study, const struct stretch *stretch)
{
	const struct workload *workload = study->workload;
	int64_t first_ns = grid_time(&workload->grid, stretch->segment.first);
	struct finding *finding = finding_begin_for(run, &bottleneck_analysis, first_ns, workload);
	finding->limit = words[stretch->limit].key;
	finding->headline = words[stretch->limit].headline;
	finding->advice = words[stretch->limit].advice;
	say_when(finding, run, grid_time(&workload->grid, stretch->segment.end));
	finding_say(finding, "GPU %d was %s", (int)workload->gpu_id, words[stretch->limit].cause);
	say_evidence(finding, study, stretch->segment);
	finding_cite_measure(finding, BUSY, NAN,
			     median_of(workload->values[BUSY], stretch->segment));
}

static bool is_told(const struct run *run, int32_t gpu_id)
{
	array_for_each(const struct finding, finding, &run->findings) {
		if (finding->limit && finding->gpu_id == gpu_id)
			return true;
	}
	return false;
}

static void find_bottlenecks(struct run *run, const struct workload *workload)
{
	if (workload->software_driver || !workload_track(workload, 0, ROLE_BUSY) ||
	    is_told(run, workload->gpu_id))
		return;
	struct study *study = study_create(workload);
	struct stretch stretches[GRID_BUCKETS];
	size_t count = find_stretches(study, stretches);
	for (size_t told = 0; told < MOST_STRETCHES; told++) {
		struct stretch *longest = NULL;
		for (struct stretch *each = stretches; each < stretches + count; each++) {
			if (each->limit != LIMIT_NONE &&
			    (!longest || length_of(each) > length_of(longest)))
				longest = each;
		}
		if (!longest)
			break;
		tell_stretch(run, study, longest);
		longest->limit = LIMIT_NONE;
	}
	free(study);
}

const struct analysis bottleneck_analysis = {
	.kind = "bottleneck",
	.subject = ABOUT_GPU,
	.find_in_app = find_bottlenecks,
};
