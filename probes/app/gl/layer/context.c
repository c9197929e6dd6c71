#include "probes/app/gl/layer/context.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "probes/app/gl/layer/frames.h"
#include "probes/app/transport/guest.h"

struct gl_context {
	/* Under the lock. */
	struct gl_context *next;
	const void *display;
	const void *handle; /* NULL once the app has destroyed it */
	bool is_current;

	/* For the thread where it is current. */
	struct gl_frames frames;
	bool is_in_call; /* of a hook, within which the driver or another hook may call ours */
	bool is_in_list;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct gl_context *contexts;
static _Thread_local struct gl_context *current;
_Thread_local bool context_awaits_work;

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
static void unlock_and_sweep(void)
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
	context_awaits_work = false;
}

static void handle_thread_exit(void *unused)
{
	(void)unused;
	lock();
	leave_current();
	unlock_and_sweep();
}

/* Sends off the last frames. The driver may have shut down, so their GPU times stay unread. */
static void finish_at_exit(void)
{
	if (pthread_mutex_trylock(&mutex) != 0)
		return;
	leave_current();
	for (struct gl_context *context = contexts; context; context = context->next)
		context->handle = NULL;
	unlock_and_sweep();
}

__attribute__((constructor)) static void set_up(void)
{
	channel_declare_gl_origin(FRAME_ORIGIN_LAYER);
	has_thread_exit_key = pthread_key_create(&thread_exit_key, handle_thread_exit) == 0;
	pthread_atfork(lock, unlock, unlock);
	atexit(finish_at_exit);
}

static bool may_issue_queries(void)
{
	return current && !current->is_in_call && !current->is_in_list;
}

static void update_awaits_work(void)
{
	context_awaits_work = may_issue_queries() && frames_await_work(&current->frames);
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
		context_before_flush();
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
	unlock_and_sweep();

	if (handle && !current)
		current = context_create(display, handle, load);
	if (current && has_thread_exit_key)
		pthread_setspecific(thread_exit_key, current);
	update_awaits_work();
}

static void forget_matching(const void *display, const void *handle)
{
	KEEP_ERRNO;
	lock();
	for (struct gl_context *context = contexts; context; context = context->next) {
		if (context->display == display || context->handle == handle)
			context->handle = NULL;
	}
	unlock_and_sweep();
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

void context_before_first_work(void)
{
	KEEP_ERRNO;
	context_awaits_work = false;
	frames_before_work(&current->frames);
}

static void set_in_call(bool is_in_call)
{
	current->is_in_call = is_in_call;
	update_awaits_work();
}

struct gl_context *context_before_swap(uintptr_t surface)
{
	KEEP_ERRNO;
	if (!current || current->is_in_call)
		return NULL;
	frames_before_swap(&current->frames, surface);
	set_in_call(true);
	return current;
}

void context_after_swap(struct gl_context *context)
{
	KEEP_ERRNO;
	if (!context || context != current)
		return;
	frames_after_swap(&context->frames);
	set_in_call(false);
}

static void before_handing_over(void (*tell)(struct gl_frames *frames))
{
	if (!may_issue_queries() || !current->frames.ticket)
		return;
	KEEP_ERRNO;
	tell(&current->frames);
	update_awaits_work();
}

void context_before_flush(void)
{
	before_handing_over(frames_before_flush);
}

void context_before_fence(void)
{
	before_handing_over(frames_before_fence);
}

bool context_before_finish(void)
{
	KEEP_ERRNO;
	return may_issue_queries() && frames_before_finish(&current->frames);
}

void context_after_finish(bool has_ended_frame)
{
	KEEP_ERRNO;
	if (!may_issue_queries())
		return;
	frames_after_finish(&current->frames, has_ended_frame);
	update_awaits_work();
}

int64_t context_before_compile(void)
{
	if (!current || !current->frames.ticket || current->is_in_call)
		return 0;
	set_in_call(true);
	return clock_now_ns();
}

void context_after_compile(int64_t begin_ns)
{
	if (!begin_ns || !current)
		return;
	current->frames.compile_ns += clock_now_ns() - begin_ns;
	set_in_call(false);
}

void context_set_in_list(bool is_in_list)
{
	if (current)
		current->is_in_list = is_in_list;
	update_awaits_work();
}

void context_yield_query_name(unsigned name)
{
	KEEP_ERRNO;
	if (current && timer_owns_query(&current->frames.timer, name))
		timer_release_queries(&current->frames.timer, NO_GPU_NAME_TAKEN);
}

void context_yield_elapsed_query(void)
{
	KEEP_ERRNO;
	struct gl_driver *driver = current ? &current->frames.timer.driver : NULL;
	if (!driver || driver->no_gpu != NO_GPU_NONE || driver->has_timestamps)
		return;
	timer_release_queries(&current->frames.timer, NO_GPU_QUERY_IN_USE);
	driver->no_gpu = NO_GPU_QUERY_IN_USE;
}

bool context_share_disjoint_flag(bool is_set)
{
	struct gl_driver *driver = current ? &current->frames.timer.driver : NULL;
	if (!driver || !driver->has_disjoint_flag)
		return false;
	if (is_set)
		driver_count_disjoint();
	bool was_taken = driver->took_disjoint_flag;
	driver->took_disjoint_flag = false;
	return was_taken;
}
