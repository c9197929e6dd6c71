/*
 * A range has room for every way in which a GPU may honestly do the work. A role whose value
 * depends on the hardware, such as a stall or miss rate, has no row. NVIDIA's SM counters have none
 * since its GPUs for servers draw on only a few SMs.
 */
#include "cli/selftest/predictions.h"

const struct prediction predictions[] = {
	/* Some governors count the time until they notice that the GPU is idle. */
	{ ROLE_BUSY, STEP_ARITHMETIC, PREDICT_WHILE_DRAWING, 100, 0.7, 1.3 },
	{ ROLE_BUSY, STEP_HALF_DUTY, PREDICT_WHILE_DRAWING, 100, 0.7, 1.4 },
	/* Mali's frequency may be its shader cores', and the cycles its top level's. */
	{ ROLE_ACTIVE_CYCLES, STEP_ARITHMETIC, PREDICT_CLOCK_WHILE_DRAWING, 1, 0.5, 2 },

	/* A tiler may fetch, shade and set up once to bin, and once more to draw. */
	{ ROLE_VERTICES, STEP_GEOMETRY, PREDICT_PER_FRAME, LOAD_VERTICES, 0.9, 2.2 },
	{ ROLE_PRIMITIVES, STEP_GEOMETRY, PREDICT_PER_FRAME, LOAD_TRIANGLES, 0.9, 2.2 },
	{ ROLE_VERTEX_BANDWIDTH, STEP_GEOMETRY, PREDICT_PER_FRAME, LOAD_GEOMETRY_BYTES, 0.7, 2.5 },
	{ ROLE_VISIBLE_PRIMITIVES, STEP_CULLING, PREDICT_RATIO, 50, 0.8, 1.2 },

	/* Helper lanes add under 1 %. A clear or a resolve may be drawn as a layer. */
	{ ROLE_FRAGMENTS, STEP_FRAGMENTS, PREDICT_PER_FRAME, LOAD_FRAGMENT_COUNT, 0.9, 1.25 },
	/* A clear may be a pass of its own. */
	{ ROLE_PIXELS, STEP_FRAGMENTS, PREDICT_PER_FRAME, LOAD_PIXELS, 0.9, 2.2 },
	{ ROLE_OVERDRAW, STEP_FRAGMENTS, PREDICT_RATIO, LOAD_FRAGMENT_LAYERS, 0.45, 1.5 },

	/* A cache may keep a part of the 64 MiB, or fetch a line twice. A clear may be written. */
	{ ROLE_TEXTURE_BANDWIDTH, STEP_TEXTURE, PREDICT_PER_FRAME, LOAD_TEXTURE_BYTES, 0.6, 1.8 },
	{ ROLE_READ_BANDWIDTH, STEP_TEXTURE, PREDICT_PER_FRAME, LOAD_TEXTURE_BYTES, 0.55, 2.1 },
	{ ROLE_WRITE_BANDWIDTH, STEP_TEXTURE, PREDICT_PER_FRAME,
	  LOAD_TEXTURE_BYTES / LOAD_TEXTURE_SAMPLES, 0.4, 2.5 },
	{ ROLE_SAMPLES_PER_FRAGMENT, STEP_FILTERING, PREDICT_RATIO, LOAD_FILTERING_SAMPLES, 0.6,
	  1.2 },

	/* Nothing else limits these scenes, but few GPUs reach their peak. */
	{ ROLE_TEXTURE, STEP_FILTERING, PREDICT_RATIO, 100, 0.3, 1.1 },
	{ ROLE_ARITHMETIC, STEP_ARITHMETIC, PREDICT_RATIO, 100, 0.4, 1.1 },
	{ ROLE_ARITHMETIC_CAPACITY, STEP_ARITHMETIC, PREDICT_RATIO, 100, 0.3, 1.1 },
	{ ROLE_SHADER_BUSY, STEP_ARITHMETIC, PREDICT_RATIO, 100, 0.4, 1.1 },
	{ ROLE_SHADER_RUNNING, STEP_ARITHMETIC, PREDICT_RATIO, 100, 0.4, 1.1 },
	{ ROLE_FRAGMENT_QUEUE, STEP_ARITHMETIC, PREDICT_RATIO, 100, 0.6, 1.1 },
	{ ROLE_FRAGMENT_SHARE, STEP_ARITHMETIC, PREDICT_RATIO, 100, 0.6, 1.1 },
	{ ROLE_NONE },
};
