/* The steps of a self-test, in order. Of the load's three runs, only the second is recorded. */
#ifndef CLI_SELFTEST_PLAN_H
#define CLI_SELFTEST_PLAN_H

#include "base/clock.h"
#include "probes/app/load/protocol.h"

#define PLAN_USUAL_NS (60 * NS_PER_S)

enum plan_step {
	STEP_TIMED,
	STEP_TIMED_LONG,
	STEP_BEFORE_RECORDING,

	STEP_SETTLING, /* the first that is recorded */
	STEP_FIRST_IDLE,
	STEP_ARITHMETIC,
	STEP_HALF_DUTY,
	STEP_GEOMETRY,
	STEP_CULLING,
	STEP_FRAGMENTS,
	STEP_TEXTURE,
	STEP_FILTERING,
	STEP_LAST_IDLE,

	STEP_AFTER_RECORDING,
	STEP_COUNT,
};

/* A pause follows each recorded step, so that what is counted late is still told from the next. */
#define PLAN_PAUSE_MS 1500

static const struct plan_row {
	const char *name;
	enum load_scene scene;
	enum load_manner manner;
	int ms; /* of the usual duration */
} plan[STEP_COUNT] = {
	[STEP_TIMED] = { "short frames", LOAD_ARITHMETIC, LOAD_TIMED, 1500 },
	[STEP_TIMED_LONG] = { "long frames", LOAD_ARITHMETIC, LOAD_TIMED_LONG, 1500 },
	[STEP_BEFORE_RECORDING] = { "arithmetic", LOAD_ARITHMETIC, LOAD_FLAT_OUT, 4000 },
	[STEP_SETTLING] = { "idle", LOAD_IDLE, LOAD_FLAT_OUT, 500 },
	[STEP_FIRST_IDLE] = { "idle", LOAD_IDLE, LOAD_FLAT_OUT, 2000 },
	[STEP_ARITHMETIC] = { "arithmetic", LOAD_ARITHMETIC, LOAD_FLAT_OUT, 6000 },
	[STEP_HALF_DUTY] = { "half duty", LOAD_ARITHMETIC, LOAD_HALF_DUTY, 8000 },
	[STEP_GEOMETRY] = { "geometry", LOAD_GEOMETRY, LOAD_FLAT_OUT, 3000 },
	[STEP_CULLING] = { "culling", LOAD_CULLING, LOAD_FLAT_OUT, 2000 },
	[STEP_FRAGMENTS] = { "fragments", LOAD_FRAGMENTS, LOAD_FLAT_OUT, 3000 },
	[STEP_TEXTURE] = { "texture", LOAD_TEXTURE, LOAD_FLAT_OUT, 3000 },
	[STEP_FILTERING] = { "filtering", LOAD_FILTERING, LOAD_FLAT_OUT, 2000 },
	[STEP_LAST_IDLE] = { "idle", LOAD_IDLE, LOAD_FLAT_OUT, 2000 },
	[STEP_AFTER_RECORDING] = { "arithmetic", LOAD_ARITHMETIC, LOAD_FLAT_OUT, 4000 },
};

#endif
