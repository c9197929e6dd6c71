#include <stdio.h>

#include "demo/headless.h"
#include "tests/trial/renderer.h"

#define TEXTURE_SIZE 256

static struct headless headless;

void renderer_init(void)
{
	headless_init(&headless, 64);
}

void renderer_draw(unsigned layers)
{
	glClear(GL_COLOR_BUFFER_BIT);
	for (unsigned i = 0; i < layers; i++)
		headless_draw(&headless, 1);
	glFinish();
	eglSwapBuffers(headless.display, headless.surface);
}

/* Each differs from the last, so that no cache has it. */
void renderer_compile_shader(void)
{
	static int count;
	char text[200];
	snprintf(text, sizeof(text),
		 "precision mediump float; varying vec2 p;"
		 "void main() { gl_FragColor = vec4(sin(p * %d.0), cos(p.yx)); }",
		 ++count);
	GLuint shader = glCreateShader(GL_FRAGMENT_SHADER);
	glShaderSource(shader, 1, &(const char *){ text }, NULL);
	glCompileShader(shader);
	glDeleteShader(shader);
}

void renderer_leak(void)
{
	static GLubyte pixels[RENDERER_LEAK_BYTES];
	GLuint texture;
	glGenTextures(1, &texture);
	glBindTexture(GL_TEXTURE_2D, texture);
	glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, TEXTURE_SIZE, TEXTURE_SIZE, 0, GL_RGBA,
		     GL_UNSIGNED_BYTE, pixels);
}
