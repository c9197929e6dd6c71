/* Thresholds are percentages. A missing reading fails every comparison, so it proves nothing. */
#include "metrics/analyses/limit.h"

#include <math.h>

/* Arm and NVIDIA both take a unit over 80 as the limit. Under 60, NVIDIA looks elsewhere. */
#define FULL_UNIT 80
#define SLACK_UNIT 60

#define ARM_FULL_QUEUE 90 /* Arm says "near 100" */
#define ARM_BUS_STALL 10

#define QUALCOMM_LEAST_SHADER_BUSY 50
#define QUALCOMM_LEAST_OCCUPANCY 50
#define QUALCOMM_SHADER_STALL 10
#define QUALCOMM_FETCH_STALL 16  /* given for textures; vertices have no lasting figure */
#define QUALCOMM_MEMORY_STALL 30 /* the most that it allows even for a spike */
#define QUALCOMM_L1_MISSES 50
#define QUALCOMM_VERTEX_SHARE 20

#define MAJORITY 50

#define DIAGNOSIS(limit, ...) ((struct limit_diagnosis){ limit, { __VA_ARGS__ } })
#define HIGHEST(of, ...) highest(of, (const enum role[]){ __VA_ARGS__, ROLE_NONE })

static const enum limit unit_limits[ROLE_COUNT] = {
	[ROLE_ARITHMETIC] = LIMIT_ARITHMETIC,    [ROLE_ARITHMETIC_CAPACITY] = LIMIT_ARITHMETIC,
	[ROLE_TEXTURE] = LIMIT_TEXTURE,          [ROLE_VARYING] = LIMIT_VARYING,
	[ROLE_LOAD_STORE] = LIMIT_LOAD_STORE,    [ROLE_TENSOR_ACTIVITY] = LIMIT_TENSOR,
	[ROLE_FP16_ACTIVITY] = LIMIT_ARITHMETIC, [ROLE_FP32_ACTIVITY] = LIMIT_ARITHMETIC,
	[ROLE_FP64_ACTIVITY] = LIMIT_ARITHMETIC, [ROLE_INTEGER_ACTIVITY] = LIMIT_ARITHMETIC,
	[ROLE_DRAM_ACTIVITY] = LIMIT_BANDWIDTH,
};

/* Returns ROLE_NONE if none of them has a reading. */
static enum role highest(const double *of, const enum role *candidates)
{
	enum role best = ROLE_NONE;
	for (; *candidates != ROLE_NONE; candidates++) {
		if (!isnan(of[*candidates]) && !(of[*candidates] <= of[best]))
			best = *candidates;
	}
	return best;
}

static enum role busiest_unit(const double *of)
{
	return HIGHEST(of, ROLE_ARITHMETIC, ROLE_ARITHMETIC_CAPACITY, ROLE_TEXTURE, ROLE_VARYING,
		       ROLE_LOAD_STORE);
}

/* A stall or a lack of threads is blamed only where the units are seen to go short of work. */
static bool units_have_slack(const double *of)
{
	return !isnan(of[ROLE_ARITHMETIC] + of[ROLE_TEXTURE]) && of[busiest_unit(of)] < SLACK_UNIT;
}

/* Arm's order: queues, then units, then memory and content. */
static struct limit_diagnosis diagnose_by_queues(const double *of)
{
	enum role queue = HIGHEST(of, ROLE_FRAGMENT_QUEUE, ROLE_VERTEX_QUEUE, ROLE_COMPUTE_QUEUE);
	enum role unit = busiest_unit(of), stall = HIGHEST(of, ROLE_READ_STALL, ROLE_WRITE_STALL);
	if (of[queue] < ARM_FULL_QUEUE) {
		/* Queues that take turns fill the time between them. */
		double sum = of[ROLE_FRAGMENT_QUEUE] + of[ROLE_VERTEX_QUEUE] +
			     fmax(of[ROLE_COMPUTE_QUEUE], 0);
		return DIAGNOSIS(sum >= ARM_FULL_QUEUE ? LIMIT_DEPENDENCIES : LIMIT_UNCLEAR,
				 ROLE_FRAGMENT_QUEUE, ROLE_VERTEX_QUEUE, ROLE_COMPUTE_QUEUE);
	}
	if (of[unit] > FULL_UNIT)
		return DIAGNOSIS(unit_limits[unit], queue, unit);

	/* Where compute shares the vertex queue, only the tiler tells the two apart. */
	if (queue == ROLE_VERTEX_QUEUE &&
	    (!isnan(of[ROLE_COMPUTE_QUEUE]) || of[ROLE_TILER] > FULL_UNIT))
		return DIAGNOSIS(LIMIT_GEOMETRY, queue, ROLE_TILER, ROLE_VISIBLE_PRIMITIVES,
				 ROLE_TINY_PRIMITIVES);
	if (units_have_slack(of) && of[stall] > ARM_BUS_STALL)
		return DIAGNOSIS(LIMIT_BANDWIDTH, queue, unit, stall, ROLE_READ_BANDWIDTH,
				 ROLE_WRITE_BANDWIDTH);
	if (units_have_slack(of) && of[ROLE_HIGH_REGISTER_WARPS] > MAJORITY)
		return DIAGNOSIS(LIMIT_OCCUPANCY, queue, unit, ROLE_HIGH_REGISTER_WARPS);
	return DIAGNOSIS(LIMIT_UNCLEAR, queue, unit, stall);
}

/* Qualcomm's healthy ranges. Its stalls are not lost time, so none decides by itself. */
static struct limit_diagnosis diagnose_by_shaders(const double *of)
{
	enum role unit = busiest_unit(of);
	enum role stall = HIGHEST(of, ROLE_TEXTURE_STALL, ROLE_VERTEX_STALL, ROLE_MEMORY_STALL);
	bool shaders_idle = of[ROLE_SHADER_BUSY] < QUALCOMM_LEAST_SHADER_BUSY;
	bool shaders_stall = of[ROLE_SHADER_STALL] > QUALCOMM_SHADER_STALL;
	bool textures_stall = of[ROLE_TEXTURE_STALL] >= QUALCOMM_FETCH_STALL;

	/* Texture pipes can be busy all the time and hold up nothing. */
	if (of[ROLE_TEXTURE] > FULL_UNIT && textures_stall)
		return DIAGNOSIS(LIMIT_TEXTURE, ROLE_TEXTURE, ROLE_TEXTURE_STALL,
				 ROLE_TEXTURE_L1_MISSES, ROLE_ARITHMETIC);
	enum role core = HIGHEST(of, ROLE_ARITHMETIC, ROLE_ARITHMETIC_CAPACITY, ROLE_LOAD_STORE);
	if (of[core] > FULL_UNIT && !shaders_idle)
		return DIAGNOSIS(unit_limits[core], ROLE_SHADER_BUSY, core);
	if (of[ROLE_VERTEX_SHARE] > MAJORITY || (of[ROLE_VERTEX_SHARE] > QUALCOMM_VERTEX_SHARE &&
						 of[ROLE_VERTEX_STALL] >= QUALCOMM_FETCH_STALL))
		return DIAGNOSIS(LIMIT_GEOMETRY, ROLE_VERTEX_SHARE, ROLE_VERTEX_STALL,
				 ROLE_REJECTED_PRIMITIVES);

	if (units_have_slack(of) && shaders_stall) {
		if (of[ROLE_MEMORY_STALL] > QUALCOMM_MEMORY_STALL)
			return DIAGNOSIS(LIMIT_BANDWIDTH, unit, ROLE_SHADER_STALL,
					 ROLE_MEMORY_STALL, ROLE_READ_BANDWIDTH,
					 ROLE_WRITE_BANDWIDTH);
		if (textures_stall && of[ROLE_TEXTURE_L1_MISSES] > QUALCOMM_L1_MISSES)
			return DIAGNOSIS(LIMIT_TEXTURE, ROLE_SHADER_STALL, ROLE_TEXTURE_STALL,
					 ROLE_TEXTURE_L1_MISSES);
		if (of[ROLE_OCCUPANCY] < QUALCOMM_LEAST_OCCUPANCY && !shaders_idle)
			return DIAGNOSIS(LIMIT_OCCUPANCY, unit, ROLE_SHADER_STALL, ROLE_OCCUPANCY);
	}
	bool nothing_stalls = !isnan(of[ROLE_VERTEX_STALL] + of[ROLE_MEMORY_STALL]) &&
			      of[stall] < QUALCOMM_FETCH_STALL && !shaders_stall;
	if (shaders_idle && nothing_stalls && units_have_slack(of))
		return DIAGNOSIS(LIMIT_DEPENDENCIES, ROLE_SHADER_BUSY, unit, stall);
	return DIAGNOSIS(LIMIT_UNCLEAR, ROLE_SHADER_BUSY, unit, stall, ROLE_OCCUPANCY);
}

/* NVIDIA ranks units by their share of the peak, and takes work from a top one from 60 up. */
static struct limit_diagnosis diagnose_by_peaks(const double *of)
{
	enum role pipe = HIGHEST(of, ROLE_TENSOR_ACTIVITY, ROLE_FP16_ACTIVITY, ROLE_FP32_ACTIVITY,
				 ROLE_FP64_ACTIVITY, ROLE_INTEGER_ACTIVITY);
	enum role top = HIGHEST(of, ROLE_DRAM_ACTIVITY, pipe);
	return DIAGNOSIS(of[top] >= SLACK_UNIT ? unit_limits[top] : LIMIT_UNCLEAR, pipe,
			 ROLE_DRAM_ACTIVITY, ROLE_SM_ACTIVITY, ROLE_SM_OCCUPANCY);
}

struct limit_diagnosis limit_diagnose(const double *of)
{
	if (!isnan(of[ROLE_FRAGMENT_QUEUE] + of[ROLE_VERTEX_QUEUE]))
		return diagnose_by_queues(of);
	if (busiest_unit(of) != ROLE_NONE)
		return diagnose_by_shaders(of);
	if (HIGHEST(of, ROLE_TENSOR_ACTIVITY, ROLE_DRAM_ACTIVITY) != ROLE_NONE)
		return diagnose_by_peaks(of);
	return DIAGNOSIS(LIMIT_NONE, ROLE_NONE);
}
