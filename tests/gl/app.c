/*
 * An app for the layer to measure, on a real driver: app SCENARIO [FRAMES [STEPS [PIXELS]]].
 * A scenario that finds something wrong says so and exits with 1.
 */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"
#include "demo/headless.h"
#include "probes/app/gl/gputap-gl.h"

#include <GLES2/gl2ext.h>

#define CHECK(condition) ((condition) ? (void)0 : errx(1, "line %d: %s", __LINE__, #condition))
#define LOAD(type, name) type name = (type)eglGetProcAddress(#name)

static int frame_count = 10, steps = 1, pixels = 32;

static void swap(const struct headless *gl)
{
	CHECK(eglSwapBuffers(gl->display, gl->surface));
}

static struct rusage thread_usage(void)
{
	struct rusage usage;
	getrusage(RUSAGE_THREAD, &usage);
	return usage;
}

/* A lock or a page fault may put the thread to sleep, and the layer then withholds the GPU time. */
static void report_sleep_since(const struct rusage *before)
{
	if (thread_usage().ru_nvcsw != before->ru_nvcsw)
		fputs("slept in a frame\n", stderr);
}

/* Swapping a pbuffer does not hold an app back, as swapping a window would. */
static void draw_frame(const struct headless *gl)
{
	struct rusage before = thread_usage();
	headless_draw(gl, steps);
	swap(gl);
	report_sleep_since(&before);
	glFinish();
}

static void plain(struct headless *gl)
{
	for (int i = 0; i < frame_count; i++)
		draw_frame(gl);
}

static long count_switches(void)
{
	struct rusage usage = thread_usage();
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* Prints each frame's wall time, the time that its GL calls took, and its context switches. */
static void timed(struct headless *gl)
{
	for (int i = 0; i < frame_count; i++) {
		long switches = count_switches();
		int64_t begin_ns = clock_now_ns();
		headless_draw(gl, steps);
		swap(gl);
		int64_t issued_ns = clock_now_ns();
		glFinish();
		int64_t end_ns = clock_now_ns();
		printf("%lld %lld %ld\n", (long long)(end_ns - begin_ns),
		       (long long)(issued_ns - begin_ns), count_switches() - switches);
	}
}

static void sleepy(struct headless *gl)
{
	for (int i = 0; i < frame_count; i++) {
		draw_frame(gl);
		usleep(30000);
	}
}

static void sleep_before_swap(const struct headless *gl, bool flushes)
{
	for (int i = 0; i < frame_count; i++) {
		headless_draw(gl, steps);
		if (flushes)
			glFlush();
		usleep(30000);
		swap(gl);
	}
}

static void flushing_and_sleeping(struct headless *gl)
{
	sleep_before_swap(gl, true);
}

static void sleeping_in_frame(struct headless *gl)
{
	sleep_before_swap(gl, false);
}

static void off_screen(struct headless *gl)
{
	for (int i = 0; i < frame_count; i++) {
		struct rusage before = thread_usage();
		headless_draw(gl, steps);
		if (i % 3 != 0)
			glFinish();
		if (i % 3 != 1)
			glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, (GLubyte[4]){ 0 });
		report_sleep_since(&before);
	}
}

static void finishing_before_swap(struct headless *gl)
{
	for (int i = 0; i < frame_count; i++) {
		struct rusage before = thread_usage();
		headless_draw(gl, steps);
		glFinish();
		report_sleep_since(&before);
		swap(gl);
	}
}

static void many_timers(struct headless *gl)
{
	static struct gputap_gl_timer *timers[960];
	for (size_t i = 0; i < ARRAY_LEN(timers); i++) {
		char name[32];
		snprintf(name, sizeof(name), "Pass %zu", i);
		timers[i] = gputap_gl_timer_create(eglGetProcAddress, name, 1);
		gputap_gl_timer_start(timers[i]);
		gputap_gl_timer_stop(timers[i]);
		glFinish();
		CHECK(gputap_gl_timer_count(timers[i]) == 1);
	}
	plain(gl);
	for (size_t i = 0; i < ARRAY_LEN(timers); i++)
		gputap_gl_timer_destroy(timers[i]);
}

static void until_input_ends(struct headless *gl)
{
	draw_frame(gl);
	puts("drawing");
	fflush(stdout);
	while (poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, 2) == 0)
		draw_frame(gl);
	CHECK(glGetError() == GL_NO_ERROR);
}

static void own_queries(struct headless *gl)
{
	LOAD(PFNGLBEGINQUERYEXTPROC, glBeginQueryEXT);
	LOAD(PFNGLENDQUERYEXTPROC, glEndQueryEXT);
	LOAD(PFNGLISQUERYEXTPROC, glIsQueryEXT);
	LOAD(PFNGLGENQUERIESEXTPROC, glGenQueriesEXT);
	LOAD(PFNGLGETQUERYOBJECTUI64VEXTPROC, glGetQueryObjectui64vEXT);

	draw_frame(gl);
	for (GLuint name = 1; name < 100; name++)
		CHECK(!glIsQueryEXT(name));

	GLuint query;
	glGenQueriesEXT(1, &query);
	for (int i = 1; i < frame_count; i++) {
		int64_t begin_ns = clock_now_ns();
		glBeginQueryEXT(GL_TIME_ELAPSED_EXT, query);
		glEnable(0);
		errno = EDOM;
		draw_frame(gl);
		CHECK(errno == EDOM);
		glEndQueryEXT(GL_TIME_ELAPSED_EXT);
		GLuint64 elapsed_ns = 0;
		glGetQueryObjectui64vEXT(query, GL_QUERY_RESULT_EXT, &elapsed_ns);
		CHECK(elapsed_ns > 0 && elapsed_ns <= (GLuint64)(clock_now_ns() - begin_ns));
		CHECK(glGetError() == GL_INVALID_ENUM);
		CHECK(glGetError() == GL_NO_ERROR);
	}
}

static void with_library(struct headless *gl)
{
	struct gputap_gl_timer *frame = gputap_gl_timer_create(eglGetProcAddress, NULL, 0);
	struct gputap_gl_timer *pass = gputap_gl_timer_create(eglGetProcAddress, "Shadows", 0);
	for (int i = 0; i < frame_count; i++) {
		CHECK(gputap_gl_timer_start(frame) == GPUTAP_GL_OK);
		CHECK(gputap_gl_timer_start(pass) == GPUTAP_GL_OK);
		headless_draw(gl, steps);
		gputap_gl_timer_stop(pass);
		gputap_gl_timer_stop(frame);
		swap(gl);
		glFinish();
	}
	CHECK(glGetError() == GL_NO_ERROR);
	gputap_gl_timer_dump(frame, stdout);
	gputap_gl_timer_destroy(pass);
	gputap_gl_timer_destroy(frame);
}

/* Ends with its context still current, as threads of real apps do. */
static void *draw_on_thread(void *unused)
{
	struct headless gl;
	headless_init(&gl, pixels);
	plain(&gl);
	CHECK(glGetError() == GL_NO_ERROR);
	eglDestroyContext(gl.display, gl.context);
	return unused;
}

static void three_threads(struct headless *gl)
{
	pthread_t threads[2];
	for (size_t i = 0; i < ARRAY_LEN(threads); i++)
		CHECK(pthread_create(&threads[i], NULL, draw_on_thread, NULL) == 0);
	plain(gl);
	for (size_t i = 0; i < ARRAY_LEN(threads); i++)
		pthread_join(threads[i], NULL);
}

static void two_contexts(struct headless *gl)
{
	struct headless other;
	headless_init(&other, pixels);
	for (int i = 0; i < 2 * frame_count; i++) {
		const struct headless *turn = i % 2 ? gl : &other;
		CHECK(eglMakeCurrent(turn->display, turn->surface, turn->surface, turn->context));
		draw_frame(turn);
		CHECK(glGetError() == GL_NO_ERROR);
	}
	headless_finish(&other);
}

/* The child needs a context of its own, and only a software driver gives it one. */
static void forking(struct headless *gl)
{
	plain(gl);
	pid_t child = fork();
	CHECK(child >= 0);
	if (child == 0)
		headless_init(gl, pixels);
	plain(gl);
	if (child == 0)
		_exit(0);
	int status;
	CHECK(waitpid(child, &status, 0) == child && status == 0);
}

/* Takes over the numbers of descriptors that it never opened, the layer's among them. */
static void closing_descriptors(struct headless *gl)
{
	plain(gl);
	for (int fd = 3; fd < 32; fd++)
		dup2(STDERR_FILENO, fd);
	for (int64_t end_ns = clock_now_ns() + 800 * NS_PER_MS; clock_now_ns() < end_ns;)
		sleepy(gl);
	for (int fd = 3; fd < 32; fd++)
		CHECK(write(fd, "", 0) == 0);
}

static void looking_up_symbols(struct headless *gl)
{
	(void)gl;
	/* From here the next dlsym is the layer's. From inside the layer it would be libc's. */
	CHECK(dlsym(RTLD_NEXT, "dlsym") == dlsym(RTLD_DEFAULT, "dlsym"));
	CHECK(!dlsym(RTLD_DEFAULT, "glXSwapBuffers") && dlerror());
	CHECK(!dlsym(dlopen("libc.so.6", RTLD_LAZY), "glClear") && dlerror());
	CHECK(dlsym(dlopen("libEGL.so.1", RTLD_LAZY), "eglSwapBuffers") && !dlerror());
}

static const struct {
	const char *name;
	void (*run)(struct headless *gl);
} scenarios[] = {
	{ "plain", plain },
	{ "timed", timed },
	{ "sleepy", sleepy },
	{ "flushing-and-sleeping", flushing_and_sleeping },
	{ "sleeping-in-frame", sleeping_in_frame },
	{ "off-screen", off_screen },
	{ "finishing-before-swap", finishing_before_swap },
	{ "many-timers", many_timers },
	{ "until-input-ends", until_input_ends },
	{ "own-queries", own_queries },
	{ "with-library", with_library },
	{ "three-threads", three_threads },
	{ "two-contexts", two_contexts },
	{ "forking", forking },
	{ "closing-descriptors", closing_descriptors },
	{ "looking-up-symbols", looking_up_symbols },
};

int main(int argc, char **argv)
{
	int *numbers[] = { &frame_count, &steps, &pixels };
	for (int i = 2; i < argc && i < 5; i++)
		*numbers[i - 2] = atoi(argv[i]);

	for (size_t i = 0; argc > 1 && i < ARRAY_LEN(scenarios); i++) {
		if (strcmp(argv[1], scenarios[i].name) != 0)
			continue;
		struct headless gl;
		headless_init(&gl, pixels);
		fprintf(stderr, "drawing on %s\n", glGetString(GL_RENDERER));
		scenarios[i].run(&gl);
		headless_finish(&gl);
		return 0;
	}
	errx(2, "no such scenario");
}
