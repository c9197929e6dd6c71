#include "probes/system/threads.h"

#include <fcntl.h>
#include <string.h>

#include "base/parse.h"
#include "probes/linux/number_list.h"
#include "probes/root.h"
#include "probes/system/interest.h"

/* A thread is busy from 5 % of a core, until it has used under 2 % for five seconds. */
#define BUSY_NS (SYSTEM_PERIOD_NS / 20)
#define IDLE_NS (SYSTEM_PERIOD_NS / 50)
#define IDLE_TICKS 25

/*
 * Many threads that each do a little would otherwise be surveyed at every tick. After a survey that
 * finds nothing the next waits a second, or three unless they have come to use more together.
 */
#define TICKS_AFTER_EMPTY_SURVEY 5
#define TICKS_WHILE_STEADY 15

void thread_watch_init(struct thread_watch *watch, int32_t pid, unsigned *spare_files)
{
	/* The survey's table is left untouched, so that only the part in use takes memory. */
	memset(watch, 0, offsetof(struct thread_watch, surveyed));
	watch->pid = pid;
	watch->spare_files = spare_files;
	watch->survey_age = TICKS_AFTER_EMPTY_SURVEY;
}

static void drop_thread(struct thread_watch *watch, struct busy_thread *thread)
{
	close_fd(&thread->fd);
	++*watch->spare_files;
	*thread = watch->busy[--watch->busy_count];
}

void thread_watch_finish(struct thread_watch *watch)
{
	while (watch->busy_count)
		drop_thread(watch, &watch->busy[0]);
}

static bool read_times(struct busy_thread *thread)
{
	char text[80];
	const char *rest = reread_text(thread->fd, text, sizeof(text)) > 0
				   ? parse_leading_integer(text, &thread->running_ns)
				   : NULL;
	return rest && parse_leading_integer(rest, &thread->waiting_ns);
}

static void read_name(int32_t pid, struct busy_thread *thread)
{
	char name[4 * THREAD_NAME_MAX];
	if (root_read(name, sizeof(name), "/proc/%d/task/%d/comm", pid, thread->tid) > 0)
		format_into(thread->name, sizeof(thread->name), "%s", name);
}

void thread_watch_read_names(struct thread_watch *watch)
{
	for (size_t i = 0; i < watch->busy_count; i++)
		read_name(watch->pid, &watch->busy[i]);
}

/* Returns how long they ran since the last tick. */
static int64_t read_busy_threads(struct thread_watch *watch)
{
	int64_t total_ns = 0;
	for (size_t i = watch->busy_count; i-- > 0;) {
		struct busy_thread *thread = &watch->busy[i], before = *thread;
		bool is_alive = read_times(thread);
		int64_t ran_ns = thread->running_ns - before.running_ns;
		bool is_idle = ran_ns + thread->waiting_ns - before.waiting_ns < IDLE_NS;
		total_ns += ran_ns;
		thread->idle_ticks = is_idle ? thread->idle_ticks + 1 : 0;
		if (!is_alive || thread->idle_ticks > IDLE_TICKS)
			drop_thread(watch, thread);
	}
	return total_ns;
}

static const struct busy_thread *find_busy(const struct thread_watch *watch, int32_t tid)
{
	for (size_t i = 0; i < watch->busy_count; i++) {
		if (watch->busy[i].tid == tid)
			return &watch->busy[i];
	}
	return NULL;
}

/* The kernel lists threads oldest first, so one that is known is at `from` or after it. */
static int64_t running_at_last_survey(const struct thread_watch *watch, size_t from, int32_t tid)
{
	for (size_t i = from; i < watch->surveyed_count; i++) {
		if (watch->surveyed[i].tid == tid)
			return watch->surveyed[i].running_ns;
	}
	return 0;
}

/* The threads that ran most since the last survey, the most first. */
struct candidates {
	struct surveyed_thread rises[THREADS_MAX_BUSY];
	size_t count;
};

static void add_candidate(struct candidates *best, int32_t tid, int64_t rise_ns)
{
	size_t place = best->count;
	best->count = MIN(best->count + 1, THREADS_MAX_BUSY);
	for (; place > 0 && best->rises[place - 1].running_ns < rise_ns; place--) {
		if (place < THREADS_MAX_BUSY)
			best->rises[place] = best->rises[place - 1];
	}
	if (place < THREADS_MAX_BUSY)
		best->rises[place] = (struct surveyed_thread){ tid, rise_ns };
}

static bool open_thread(int32_t pid, struct busy_thread *thread)
{
	thread->fd = root_open(O_RDONLY, "/proc/%d/task/%d/schedstat", pid, thread->tid);
	if (thread->fd >= 0 && !read_times(thread))
		close_fd(&thread->fd);
	return thread->fd >= 0;
}

static void survey(struct thread_watch *watch, int64_t least_rise_ns, struct candidates *best)
{
	int folder = root_open(O_RDONLY | O_DIRECTORY, "/proc/%d/task", watch->pid);
	struct number_list tids;
	number_list_init(&tids, folder);
	size_t count = 0;
	for (int32_t tid; count < THREADS_MAX_SURVEYED && (tid = number_list_next(&tids)) >= 0;) {
		const struct busy_thread *known = find_busy(watch, tid);
		struct busy_thread thread = known ? *known : (struct busy_thread){ .tid = tid };
		if (!known && open_thread(watch->pid, &thread)) {
			close_fd(&thread.fd);
			int64_t rise_ns =
				thread.running_ns - running_at_last_survey(watch, count, tid);
			if (rise_ns >= least_rise_ns)
				add_candidate(best, tid, rise_ns);
		}
		watch->surveyed[count++] = (struct surveyed_thread){ tid, thread.running_ns };
	}
	watch->surveyed_count = count;
	close_fd(&folder);
}

/* Returns false if there is no room, even after giving up a thread that has gone idle. */
static bool make_room(struct thread_watch *watch)
{
	for (size_t i = 0; watch->busy_count == THREADS_MAX_BUSY || !*watch->spare_files; i++) {
		if (i == watch->busy_count)
			return false;
		if (watch->busy[i].idle_ticks)
			drop_thread(watch, &watch->busy[i]);
	}
	return true;
}

void thread_watch_tick(struct thread_watch *watch, int64_t process_ns)
{
	int64_t unaccounted_ns = process_ns - watch->process_ns - read_busy_threads(watch);
	watch->process_ns = process_ns;
	watch->survey_age += watch->survey_age < TICKS_WHILE_STEADY;
	bool has_risen = unaccounted_ns - watch->usual_ns >= BUSY_NS;
	if (unaccounted_ns < BUSY_NS ||
	    watch->survey_age < (has_risen ? TICKS_AFTER_EMPTY_SURVEY : TICKS_WHILE_STEADY))
		return;

	struct candidates best = { 0 };
	survey(watch, has_risen ? BUSY_NS : TICKS_WHILE_STEADY * IDLE_NS, &best);
	watch->survey_age = 0;
	watch->usual_ns = unaccounted_ns;
	for (size_t i = 0; i < best.count && make_room(watch); i++) {
		struct busy_thread thread = { .tid = best.rises[i].tid };
		if (!open_thread(watch->pid, &thread))
			continue;
		read_name(watch->pid, &thread);
		watch->busy[watch->busy_count++] = thread;
		--*watch->spare_files;
		watch->survey_age = TICKS_AFTER_EMPTY_SURVEY;
		watch->usual_ns = 0;
	}
}
