/* Which threads count as busy, on a /proc that the test writes a tick at a time. */
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "probes/root.h"
#include "probes/system/interest.h"
#include "probes/system/threads.h"
#include "tests/support/unit.h"

#define PID 100
#define THREADS 20

static char folder[64];
static struct thread_watch watch;
static unsigned spare_files, surveys;
static int64_t running_ns[THREADS];

static void make_folder(const char *name)
{
	char *path = xasprintf("%s/%s", folder, name);
	assert_int_equal(mkdir(path, 0700), 0);
	free(path);
}

static void count_surveys(const struct root_event *event)
{
	surveys += event->call == ROOT_OPEN && (event->flags & O_DIRECTORY);
}

static int set_up(void **state)
{
	(void)state;
	format_into(folder, sizeof(folder), "/tmp/gputap-threads-XXXXXX");
	if (!mkdtemp(folder) || !root_set(folder, &(struct problem){ 0 }))
		return -1;
	make_folder("proc");
	make_folder("proc/100");
	make_folder("proc/100/task");
	for (int i = 0; i < THREADS; i++) {
		char name[32];
		format_into(name, sizeof(name), "proc/100/task/%d", PID + i);
		make_folder(name);
		running_ns[i] = 0;
	}
	root_observe(count_surveys);
	spare_files = THREADS;
	surveys = 0;
	thread_watch_init(&watch, PID, &spare_files);
	return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	return remove(path);
}

static int tear_down(void **state)
{
	(void)state;
	thread_watch_finish(&watch);
	return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* The first thread, and each of the others, use this many thousandths of a core. */
static void run(int ticks, int first, int others)
{
	for (int tick = 0; tick < ticks; tick++) {
		int64_t process_ns = 0;
		for (int i = 0; i < THREADS; i++) {
			running_ns[i] += SYSTEM_PERIOD_NS / 1000 * (i == 0 ? first : others);
			process_ns += running_ns[i];
			int fd = root_open(O_WRONLY | O_CREAT, "/proc/100/task/%d/schedstat",
					   PID + i);
			dprintf(fd, "%lld 0 0\n", (long long)running_ns[i]);
			close(fd);
		}
		thread_watch_tick(&watch, process_ns);
	}
}

static void steady_small_threads_are_seldom_surveyed_and_never_busy(void **state)
{
	(void)state;
	for (int tick = 0; tick < 46; tick++) {
		run(1, 10, 10);
		assert_int_equal(watch.busy_count, 0);
	}
	assert_int_equal(surveys, 4);
}

static void a_thread_that_adds_work_is_found_at_once(void **state)
{
	(void)state;
	run(6, 5, 5);
	run(1, 60, 5);
	assert_int_equal(watch.busy_count, 1);
	assert_int_equal(watch.busy[0].tid, PID);
}

static void a_thread_that_takes_over_the_work_of_others_is_found(void **state)
{
	(void)state;
	run(1, 5, 5);
	run(15, 100, 0);
	assert_int_equal(watch.busy_count, 1);
	assert_int_equal(watch.busy[0].tid, PID);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(steady_small_threads_are_seldom_surveyed_and_never_busy),
		TEST(a_thread_that_adds_work_is_found_at_once),
		TEST(a_thread_that_takes_over_the_work_of_others_is_found),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
