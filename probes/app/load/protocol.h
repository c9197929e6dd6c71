/*
 * What `gputap selftest` asks of gputap-load, and what each frame of a scene holds:
 *
 *     gputap-load NODES CELLS [SCENE MANNER MILLISECONDS]...
 *
 * NODES names the DRM nodes of the GPU to draw on, as in ",card1,renderD129,". CELLS is the size of
 * an arithmetic frame, or 0 to find one. The rest are steps, as numbers. It prints these lines:
 *
 *     renderer TEXT
 *     version TEXT
 *     device NUMBER    an enum load_device
 *     cells NUMBER
 *     step NUMBER...   for each step, in the order of enum load_figure
 */
#ifndef PROBES_APP_LOAD_PROTOCOL_H
#define PROBES_APP_LOAD_PROTOCOL_H

#define LOAD_PROGRAM "gputap-load"

enum load_scene {
	LOAD_IDLE,
	LOAD_GEOMETRY,
	LOAD_CULLING, /* the same, with every second triangle facing away */
	LOAD_FRAGMENTS,
	LOAD_TEXTURE,   /* reads each texel of a large texture once */
	LOAD_FILTERING, /* samples a texture that fits any cache */
	LOAD_ARITHMETIC,
	LOAD_SCENE_COUNT,
};

enum load_manner {
	LOAD_FLAT_OUT,
	LOAD_HALF_DUTY,  /* it sleeps for as long as each frame took */
	LOAD_TIMED,      /* with timer queries */
	LOAD_TIMED_LONG, /* and frames of three times the size */
};

enum load_device {
	LOAD_DEVICE_UNKNOWN, /* EGL names no DRM node for it */
	LOAD_DEVICE_WANTED,
	LOAD_DEVICE_OTHER,
};

/* Times are on the trace clock. A frame lasts from its first call to the return of glFinish. */
enum load_figure {
	LOAD_BEGIN_NS,
	LOAD_END_NS,
	LOAD_FRAMES, /* 0 if the driver cannot draw the scene */
	LOAD_DRAWING_NS,
	LOAD_FASTEST_NS,
	LOAD_TIMED_FRAMES,  /* those that have a GPU time */
	LOAD_TIMED_WALL_NS, /* of the fastest of them, as is the next */
	LOAD_TIMED_GPU_NS,
	LOAD_NO_GPU, /* the latest enum no_gpu of the others */
	LOAD_FIGURE_COUNT,
};

/* The target fits one bin of any tiler, since each further bin may shade the vertices again. */
#define LOAD_GEOMETRY_SIDE 128
#define LOAD_GEOMETRY_CELLS 32
#define LOAD_GEOMETRY_LAYERS 128
#define LOAD_TRIANGLES (2.0 * LOAD_GEOMETRY_CELLS * LOAD_GEOMETRY_CELLS * LOAD_GEOMETRY_LAYERS)
#define LOAD_VERTICES (3 * LOAD_TRIANGLES)
#define LOAD_VERTEX_BYTES 16
#define LOAD_GEOMETRY_BYTES (LOAD_VERTICES * LOAD_VERTEX_BYTES)

#define LOAD_SIDE 1024
#define LOAD_FRAGMENT_LAYERS 16
#define LOAD_PIXELS (1.0 * LOAD_SIDE * LOAD_SIDE)
#define LOAD_FRAGMENT_COUNT (LOAD_PIXELS * LOAD_FRAGMENT_LAYERS)

/* Each fragment takes one texel from each quarter of the texture. */
#define LOAD_TEXTURE_SIDE 4096
#define LOAD_TEXTURE_SAMPLES 4
#define LOAD_TEXTURE_BYTES (4.0 * LOAD_TEXTURE_SIDE * LOAD_TEXTURE_SIDE)

#define LOAD_FILTERING_SAMPLES 16

#endif
