/* What the trial's game asks of GL or Vulkan. Failures end the program. */
#ifndef TESTS_TRIAL_RENDERER_H
#define TESTS_TRIAL_RENDERER_H

#define RENDERER_LEAK_BYTES (256 << 10)

void renderer_init(void);

/* Covers the target so many times, waits for that, and presents. */
void renderer_draw(unsigned layers);

void renderer_compile_shader(void);

/* Makes and fills a texture or buffer of RENDERER_LEAK_BYTES, and forgets it. */
void renderer_leak(void);

#endif
