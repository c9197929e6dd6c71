/*
 * Every scene is layers of a grid of cells, drawn so that a GPU can skip none of the work:
 *
 * - Triangles share no vertices, so there is none to reuse.
 * - Layers are blended and there is no depth buffer, so no fragment is hidden.
 * - Textures and results are noise, which does not compress. Results change from frame to frame,
 *   since Mali does not write a tile that is as it was.
 * - The arithmetic is not linear and starts from a varying, so a compiler cannot fold it.
 */
#include "probes/app/load/drawing.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

#define VERTICES_PER_CELL 6

static const struct drawing_recipe {
	int side;  /* of the target, in pixels */
	int cells; /* along a side */
	int layers;
	int texture_side;
	int samples_across; /* a fragment takes the square of this */
	int multiplications;
	bool culls;
} recipes[LOAD_SCENE_COUNT] = {
	[LOAD_GEOMETRY] = { LOAD_GEOMETRY_SIDE, LOAD_GEOMETRY_CELLS,
			    .layers = LOAD_GEOMETRY_LAYERS },
	[LOAD_CULLING] = { LOAD_GEOMETRY_SIDE, LOAD_GEOMETRY_CELLS, LOAD_GEOMETRY_LAYERS,
			   .culls = true },
	[LOAD_FRAGMENTS] = { LOAD_SIDE, 1, .layers = LOAD_FRAGMENT_LAYERS },
	[LOAD_TEXTURE] = { LOAD_TEXTURE_SIDE / 2, 1, 1, LOAD_TEXTURE_SIDE, .samples_across = 2 },
	[LOAD_FILTERING] = { LOAD_SIDE, 1, 4, 64, .samples_across = 4 },
	[LOAD_ARITHMETIC] = { LOAD_SIDE, 32, 1, .multiplications = 128 },
};

static const char vertex_shader[] = "attribute vec4 vertex;\n"
				    "varying vec2 point;\n"
				    "void main() {\n"
				    "point = vertex.zw;\n"
				    "gl_Position = vec4(vertex.xy, 0.0, 1.0);\n"
				    "}\n";

static const char fragment_head[] = "#ifdef GL_FRAGMENT_PRECISION_HIGH\n"
				    "precision highp float;\n"
				    "#else\n"
				    "precision mediump float;\n"
				    "#endif\n"
				    "uniform sampler2D image;\n"
				    "uniform float phase;\n"
				    "varying vec2 point;\n"
				    "void main() {\n"
				    "vec4 c = point.xyxy * vec4(-1.9, -1.7, -1.5, -1.3), z = c;\n";

static void attach_shader(GLuint program, GLenum type, const char *source)
{
	GLuint shader = glCreateShader(type);
	glShaderSource(shader, 1, &source, NULL);
	glCompileShader(shader);
	glAttachShader(program, shader);
}

#define APPEND(text, ...) snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

static bool make_program(struct load_drawing *self)
{
	char source[8192] = "";
	int across = self->recipe->samples_across;
	APPEND(source, "%s", fragment_head);
	for (int i = 0; i < across * across; i++)
		APPEND(source, "z += texture2D(image, (point + vec2(%d, %d)) / %d.0);\n",
		       i % across, i / across, across);
	for (int i = 0; i < self->recipe->multiplications; i++)
		APPEND(source, "z = z * z + c;\n");
	APPEND(source, "gl_FragColor = fract(z + phase);\n}\n");

	self->program = glCreateProgram();
	attach_shader(self->program, GL_VERTEX_SHADER, vertex_shader);
	attach_shader(self->program, GL_FRAGMENT_SHADER, source);
	glBindAttribLocation(self->program, 0, "vertex");
	glLinkProgram(self->program);
	GLint is_linked = 0;
	glGetProgramiv(self->program, GL_LINK_STATUS, &is_linked);
	self->phase_uniform = glGetUniformLocation(self->program, "phase");
	return is_linked;
}

static int cell_count(const struct drawing_recipe *recipe)
{
	return recipe->cells * recipe->cells * recipe->layers;
}

static bool make_vertices(struct load_drawing *self)
{
	/* The second triangle faces away. */
	static const int corners[VERTICES_PER_CELL][2] = { { 0, 0 }, { 1, 0 }, { 0, 1 },
							   { 1, 0 }, { 0, 1 }, { 1, 1 } };
	int across = self->recipe->cells, count = VERTICES_PER_CELL * cell_count(self->recipe);
	GLfloat(*vertices)[LOAD_VERTEX_BYTES / sizeof(GLfloat)] =
		malloc((size_t)count * sizeof(*vertices));
	if (!vertices)
		return false;
	for (int i = 0; i < count; i++) {
		int cell = i / VERTICES_PER_CELL,
		    place[2] = { cell % across, cell / across % across };
		for (int axis = 0; axis < 2; axis++) {
			GLfloat share =
				(GLfloat)(place[axis] + corners[i % VERTICES_PER_CELL][axis]) /
				(GLfloat)across;
			vertices[i][axis] = 2 * share - 1;
			vertices[i][2 + axis] = share;
		}
	}
	glGenBuffers(1, &self->vertices);
	glBindBuffer(GL_ARRAY_BUFFER, self->vertices);
	glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)count * LOAD_VERTEX_BYTES, vertices,
		     GL_STATIC_DRAW);
	free(vertices);
	return true;
}

static GLuint make_texture(int side, GLint filter, const void *texels)
{
	GLuint texture = 0;
	glGenTextures(1, &texture);
	glBindTexture(GL_TEXTURE_2D, texture);
	glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, filter);
	glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, filter);
	glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, side, side, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels);
	return texture;
}

static bool make_noise(struct load_drawing *self)
{
	int side = self->recipe->texture_side;
	size_t count = (size_t)side * (size_t)side / 2;
	uint64_t *pairs = malloc(count * sizeof(*pairs)), state = 1;
	if (!pairs)
		return false;
	for (size_t i = 0; i < count; i++) {
		state ^= state << 13;
		state ^= state >> 7;
		pairs[i] = state ^= state << 17;
	}
	self->texture =
		make_texture(side, side < self->recipe->side ? GL_LINEAR : GL_NEAREST, pairs);
	free(pairs);
	return true;
}

static bool make_target(struct load_drawing *self)
{
	glGenFramebuffers(1, &self->framebuffer);
	glBindFramebuffer(GL_FRAMEBUFFER, self->framebuffer);
	glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D,
			       make_texture(self->recipe->side, GL_NEAREST, NULL), 0);
	return glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
}

void drawing_prepare(struct load_drawing *self, enum load_scene scene)
{
	if (self->recipe || scene == LOAD_IDLE)
		return;
	self->recipe = &recipes[scene];
	bool is_made = make_program(self) && make_vertices(self) && make_target(self) &&
		       (!self->recipe->texture_side || make_noise(self));
	if (is_made) {
		drawing_bind(self);
		drawing_issue_frame(self, 1);
		glFinish();
	}
	self->is_usable = glGetError() == GL_NO_ERROR && is_made;
}

void drawing_bind(const struct load_drawing *self)
{
	const struct drawing_recipe *recipe = self->recipe;
	glBindFramebuffer(GL_FRAMEBUFFER, self->framebuffer);
	glViewport(0, 0, recipe->side, recipe->side);
	glUseProgram(self->program);
	glBindTexture(GL_TEXTURE_2D, self->texture);
	glBindBuffer(GL_ARRAY_BUFFER, self->vertices);
	glVertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, 0, NULL);
	glEnableVertexAttribArray(0);
	glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
	/* Blending would add reads of the target to those of the large texture. */
	(recipe->texture_side == LOAD_TEXTURE_SIDE ? glDisable : glEnable)(GL_BLEND);
	(recipe->culls ? glEnable : glDisable)(GL_CULL_FACE);
}

void drawing_issue_frame(struct load_drawing *self, int cells)
{
	int most = cell_count(self->recipe);
	glUniform1f(self->phase_uniform, (GLfloat)(self->frames++ % 7) / 7);
	/* Without a clear, a tiler would first read the target. */
	glClear(GL_COLOR_BUFFER_BIT);
	for (int left = self->recipe->multiplications ? cells : most; left > 0; left -= most)
		glDrawArrays(GL_TRIANGLES, 0, VERTICES_PER_CELL * MIN(left, most));
}
