#include "probes/app/gl/layer/context.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "probes/app/gl/timer.h"
#include "probes/app/transport/channel.h"
#include "probes/app/transport/guest.h"

/* Drivers let an app run about three frames ahead of the GPU. */
#define FRAMES_IN_FLIGHT 8

struct context {
	/* Under the lock. */
	struct context *next;
	const void *display;
	const void *handle; /* NULL once the app has destroyed it */
	bool is_current;

	/* For the thread where it is current. */
	struct timer timer;
	uint32_t ticket;        /* 0 if this frame is not measured */
	int64_t frame_begin_ns; /* 0 in the first frame, which begins with its first work */
	bool is_swapping;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct context *contexts;
static _Thread_local struct context *current;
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
	struct context *dead = NULL;
	for (struct context **link = &contexts; *link;) {
		struct context *context = *link;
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
		struct context *next = dead->next;
		timer_finish(&dead->timer);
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

__attribute__((constructor)) static void watch_threads_and_forks(void)
{
	channel_declare_gl_layer();
	has_thread_exit_key = pthread_key_create(&thread_exit_key, handle_thread_exit) == 0;
	pthread_atfork(lock, unlock, unlock);
}

/* Sends off the last frames. The driver may have shut down, so their GPU times stay unread. */
__attribute__((destructor)) static void finish_at_exit(void)
{
	if (pthread_mutex_trylock(&mutex) != 0)
		return;
	leave_current();
	for (struct context *context = contexts; context; context = context->next)
		context->handle = NULL;
	unlock_and_sweep();
}

static void begin_frame(struct context *context, int64_t now_ns)
{
	context->ticket = channel_ticket(now_ns);
	if (!context->ticket)
		context->timer.last_stop_ns = 0;
}

static bool awaits_work(const struct context *context)
{
	return context && context->ticket && !context->timer.is_running && !context->is_swapping;
}

static struct context *context_create(const void *display, const void *handle,
				      gputap_gl_loader load)
{
	struct context *context = calloc(1, sizeof(*context));
	if (!context || !timer_init(&context->timer, load, FRAMES_IN_FLIGHT)) {
		free(context);
		return NULL;
	}
	context->timer.is_layer = true;
	context->display = display;
	context->handle = handle;
	context->is_current = true;
	begin_frame(context, clock_now_ns());

	lock();
	context->next = contexts;
	contexts = context;
	unlock();
	return context;
}

void context_before_switch(const void *handle)
{
	KEEP_ERRNO;
	/* A context that is being put away may never be current again. */
	if (current && !handle)
		timer_collect(&current->timer);
}

void context_after_switch(const void *display, const void *handle, gputap_gl_loader load)
{
	KEEP_ERRNO;
	lock();
	leave_current();
	for (struct context *context = contexts; handle && context; context = context->next) {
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
	context_awaits_work = awaits_work(current);
}

static void forget_matching(const void *display, const void *handle)
{
	KEEP_ERRNO;
	lock();
	for (struct context *context = contexts; context; context = context->next) {
		if (context->display == display || context->handle == handle)
			context->handle = NULL;
	}
	unlock_and_sweep();
}

void context_forget(const void *handle)
{
	forget_matching(NULL, handle);
}

void context_forget_display(const void *display)
{
	forget_matching(display, NULL);
}

static void start_timer(struct context *context, enum no_gpu no_gpu)
{
	KEEP_ERRNO;
	context_awaits_work = false;
	int64_t now_ns = clock_now_ns();
	int64_t begin_ns = context->frame_begin_ns ? context->frame_begin_ns : now_ns;
	timer_start(&context->timer, context->ticket, begin_ns, now_ns, no_gpu);
}

void context_before_first_work(void)
{
	start_timer(current, NO_GPU_NONE);
}

struct context *context_before_swap(void)
{
	KEEP_ERRNO;
	struct context *context = current;
	/* One swap function may be built on another. */
	if (!context || context->is_swapping)
		return NULL;
	context->is_swapping = true;
	if (context_awaits_work)
		start_timer(context, NO_GPU_WORK);
	if (context->timer.is_running)
		timer_stop(&context->timer, clock_now_ns());
	return context;
}

void context_after_swap(struct context *context)
{
	KEEP_ERRNO;
	if (!context || context != current)
		return;
	context->is_swapping = false;
	timer_collect(&context->timer);
	context->frame_begin_ns = clock_now_ns();
	begin_frame(context, context->frame_begin_ns);
	context_awaits_work = awaits_work(context);
}

void context_yield_query_name(unsigned name)
{
	KEEP_ERRNO;
	if (current && timer_owns_query(&current->timer, name))
		timer_release_queries(&current->timer, NO_GPU_NAME_TAKEN);
}

void context_yield_elapsed_query(void)
{
	KEEP_ERRNO;
	struct driver *driver = current ? &current->timer.driver : NULL;
	if (!driver || driver->no_gpu != NO_GPU_NONE || driver->has_timestamps)
		return;
	timer_release_queries(&current->timer, NO_GPU_QUERY_IN_USE);
	driver->no_gpu = NO_GPU_QUERY_IN_USE;
}

bool context_share_disjoint_flag(bool is_set)
{
	struct driver *driver = current ? &current->timer.driver : NULL;
	if (!driver || !driver->has_disjoint_flag)
		return false;
	if (is_set)
		driver_count_disjoint();
	bool was_taken = driver->took_disjoint_flag;
	driver->took_disjoint_flag = false;
	return was_taken;
}
