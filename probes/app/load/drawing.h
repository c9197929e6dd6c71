/* The GL objects of one scene, which last as long as the context. All zeros is not prepared. */
#ifndef PROBES_APP_LOAD_DRAWING_H
#define PROBES_APP_LOAD_DRAWING_H

#include <GLES2/gl2.h>
#include <stdbool.h>

#include "probes/app/load/protocol.h"

struct load_drawing {
	const struct drawing_recipe *recipe;
	GLuint program, vertices, texture, framebuffer;
	GLint phase_uniform;
	unsigned frames;
	bool is_usable;
};

/* Draws a first frame too, since drivers put off compiling and uploading until then. */
void drawing_prepare(struct load_drawing *self, enum load_scene scene);

void drawing_bind(const struct load_drawing *self);

/* Issues a frame. Only the arithmetic scene heeds `cells`, each of which has 1,024 pixels. */
void drawing_issue_frame(struct load_drawing *self, int cells);

#endif
