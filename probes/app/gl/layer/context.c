#include "probes/app/gl/layer/context.h"

#include <pthread.h>
#include <stdlib.h>

#include "probes/app/transport/guest.h"

struct gl_context {
	/* Under the lock. */
	struct gl_context *next;
	const void *display;
	const void *handle; /* NULL once the app has destroyed it */
	bool is_current;

	struct gl_frames frames; /* for the thread where it is current */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct gl_context *contexts;
static _Thread_local struct gl_context *current;

static pthread_key_t thread_exit_key;
static bool has_thread_exit_key;

static void lock(void)
{
	pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
	pthread_mutex_unlock(&mutex);
}

/* Unlocks, and frees the contexts that are destroyed and not current. GL freed their queries. */
static void unlock_and_free_dead(void)
{
	struct gl_context *dead = NULL;
	for (struct gl_context **link = &contexts; *link;) {
		struct gl_context *context = *link;
		if (context->handle || context->is_current) {
			link = &context->next;
			continue;
		}
		*link = context->next;
		context->next = dead;
		dead = context;
	}
	unlock();

	while (dead) {
		struct gl_context *next = dead->next;
		frames_finish(&dead->frames);
		free(dead);
		dead = next;
	}
}

static void leave_current(void)
{
	if (current)
		current->is_current = false;
	current = NULL;
	frames_make_current(NULL);
}

static void handle_thread_exit(void *unused)
{
	(void)unused;
	lock();
	leave_current();
	unlock_and_free_dead();
}

/* Sends off the last frames. The driver may have shut down, so their GPU times stay unread. */
static void finish_at_exit(void)
{
	if (pthread_mutex_trylock(&mutex) != 0)
		return;
	leave_current();
	for (struct gl_context *context = contexts; context; context = context->next)
		context->handle = NULL;
	unlock_and_free_dead();
}

__attribute__((constructor)) static void set_up(void)
{
	channel_declare_gl_origin(FRAME_ORIGIN_LAYER);
	has_thread_exit_key = pthread_key_create(&thread_exit_key, handle_thread_exit) == 0;
	pthread_atfork(lock, unlock, unlock);
	atexit(finish_at_exit);
}

static struct gl_context *context_create(const void *display, const void *handle,
					 gputap_gl_loader load)
{
	struct gl_context *context = calloc(1, sizeof(*context));
	if (!context || !frames_init(&context->frames, load)) {
		free(context);
		return NULL;
	}
	context->display = display;
	context->handle = handle;
	context->is_current = true;

	lock();
	context->next = contexts;
	contexts = context;
	unlock();
	return context;
}

void context_before_switch(const void *handle)
{
	KEEP_ERRNO;
	if (current && handle != current->handle)
		frames_before_flush();
	/* A context that is being put away may never be current again. */
	if (current && !handle)
		timer_collect(&current->frames.timer);
}

void context_after_switch(const void *display, const void *handle, gputap_gl_loader load)
{
	KEEP_ERRNO;
	lock();
	leave_current();
	for (struct gl_context *context = contexts; handle && context; context = context->next) {
		if (context->handle == handle && !context->is_current) {
			context->is_current = true;
			current = context;
			break;
		}
	}
	unlock_and_free_dead();

	if (handle && !current)
		current = context_create(display, handle, load);
	if (current && has_thread_exit_key)
		pthread_setspecific(thread_exit_key, current);
	frames_make_current(current ? &current->frames : NULL);
}

static void forget_matching(const void *display, const void *handle)
{
	KEEP_ERRNO;
	lock();
	for (struct gl_context *context = contexts; context; context = context->next) {
		if (context->display == display || context->handle == handle)
			context->handle = NULL;
	}
	unlock_and_free_dead();
}

void context_forget(const void *handle)
{
	forget_matching(NULL, handle);
}

void *context_note_new(void *handle)
{
	context_forget(handle);
	return handle;
}

void context_forget_display(const void *display)
{
	forget_matching(display, NULL);
}

void context_forget_surface(uintptr_t surface)
{
	lock();
	for (struct gl_context *context = contexts; context; context = context->next)
		frames_forget_surface(&context->frames, surface);
	unlock();
}
