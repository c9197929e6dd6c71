/* The fdinfo parser, and the accounting of clients over a /proc of plain files. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "probes/linux/drm_usage.h"

#define MIB (UINT64_C(1) << 20)
#define TICK_NS (100 * NS_PER_MS)
#define OURS "drm-driver:\tamdgpu\ndrm-pdev:\t0000:03:00.0\n"

static const struct gpu_identity identity = { .bus_id = "0000:03:00.0", .driver = "amdgpu" };
static struct drm_usage_filter filter = { &identity, { "gfx", "enc" }, .engine_count = 2 };
static char folder[64];
static struct drm_scan scan;
static struct drm_usage *usage;
static int64_t now_ns;

static struct fdinfo parse(const char *text)
{
	struct fdinfo info;
	char *copy = xstrdup(text);
	assert_true(fdinfo_parse(copy, &info));
	free(copy);
	return info;
}

static void test_keys_that_share_a_prefix_stay_apart(void **state)
{
	(void)state;
	struct fdinfo info = parse("drm-driver:\txe\ndrm-total-cycles-rcs:\t9\ndrm-cycles-rcs:\t4\n"
				   "drm-engine-enc_1:\t7 ns\ndrm-engine-enc: \t3 ns\n"
				   "drm-engine-capacity-enc:\t2\n");
	assert_int_equal(info.region_count, 0);
	assert_int_equal(info.engine_count, 3);
	assert_int_equal(fdinfo_find_engine(&info, "rcs")->total_cycles, 9);
	assert_int_equal(fdinfo_find_engine(&info, "enc_1")->busy_ns, 7);
	assert_int_equal(fdinfo_find_engine(&info, "enc")->busy_ns, 3);
	assert_int_equal(fdinfo_find_engine(&info, "enc")->capacity, 2);
}

static void test_one_size_stands_for_each_region(void **state)
{
	(void)state;
	struct fdinfo info =
		parse("drm-driver: amdgpu\r\ndrm-resident-vram: 3 MiB\r\n"
		      "drm-memory-vram: 3072 KiB\ndrm-total-vram: 9 MiB\n"
		      "drm-total-gtt: 9 MiB\ndrm-memory-gtt: 1 KiB\ndrm-total-cpu: 17\n");
	assert_int_equal(info.region_count, 3);
	assert_int_equal(info.regions[0].bytes, 3 * MIB);
	assert_int_equal(info.regions[1].bytes, 1024);
	assert_int_equal(info.regions[2].bytes, 17);
}

static void test_junk_is_absent(void **state)
{
	(void)state;
	struct fdinfo info = parse("drm-driver:\tx\ndrm-engine-a:\t-5 ns\ndrm-engine-b:\t5 ms\n"
				   "drm-engine-capacity-a:\t0\ndrm-total-c:\t1 PiB\n"
				   "drm-total-d:\t99999999999999999999 MiB\n"
				   "drm-client-name:\tdrm-total-e: 5\n");
	assert_int_equal(fdinfo_find_engine(&info, "a")->busy_ns, FDINFO_ABSENT);
	assert_int_equal(fdinfo_find_engine(&info, "a")->capacity, 1);
	assert_int_equal(fdinfo_find_engine(&info, "b")->busy_ns, FDINFO_ABSENT);
	assert_int_equal(info.region_count, 0);
	assert_false(fdinfo_parse((char[]){ "pos:\t0\nflags:\t02\npasid:\t3\n" }, &info));
}

static void test_quirks_of_amdgpu(void **state)
{
	(void)state;
	assert_int_equal(parse(OURS "drm-client-id:\t4\n" OURS "drm-client-id:\t9\n").client_id, 4);

	struct fdinfo old = parse("pdev:\t0000:03:00.0\npasid:\t32771\nvram mem:\t2048 kB\n"
				  "gfx0:\t12.5%\n");
	assert_true(fdinfo_belongs_to(&old, &identity));
	assert_int_equal(old.client_id, 32771);
	assert_int_equal(old.regions[0].bytes, 2 * MIB);
	assert_int_equal(old.engine_count, 0);
}

static const char *path_of(int pid, const char *name)
{
	static char path[128];
	format_into(path, sizeof(path), "%s/proc/%d/%s", folder, pid, name);
	return path;
}

static void put(int pid, const char *name, const char *text)
{
	mkdir(path_of(pid, ""), 0700);
	mkdir(path_of(pid, "fdinfo"), 0700);
	int fd = open(path_of(pid, name), O_WRONLY | O_CREAT | O_TRUNC, 0600);
	assert_int_equal(write_all(fd, text, strlen(text)), 0);
	close_fd(&fd);
}

static void put_busy(int pid, int id, int ms)
{
	char text[256];
	format_into(text, sizeof(text), OURS "drm-client-id:\t%d\ndrm-engine-gfx:\t%d000000 ns\n",
		    id, ms);
	put(pid, "fdinfo/3", text);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	return remove(path);
}

static int remove_tree(const char *path)
{
	return nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* Returns the milliseconds that the device's first engine gained. */
static uint64_t tick(void)
{
	uint64_t before_ns = usage->busy_ns[0];
	now_ns += TICK_NS;
	drm_scan_update(&scan, now_ns);
	drm_usage_update(usage, &scan, now_ns);
	return (usage->busy_ns[0] - before_ns) / NS_PER_MS;
}

static int set_up(void **state)
{
	(void)state;
	format_into(folder, sizeof(folder), "/tmp/gputap-fdinfo-XXXXXX");
	if (!mkdtemp(folder) || !root_set(folder, &(struct problem){ 0 }))
		return -1;
	char proc[sizeof(folder) + 8];
	format_into(proc, sizeof(proc), "%s/proc", folder);
	mkdir(proc, 0700);
	filter.omits_idle_engines = false;
	usage = drm_usage_create(&filter);
	return drm_scan_init(&scan, &identity);
}

static int tear_down(void **state)
{
	(void)state;
	drm_usage_destroy(usage);
	drm_scan_finish(&scan);
	return remove_tree(folder);
}

static void test_cycles_are_a_share_of_total_cycles_and_capacity(void **state)
{
	(void)state;
	put(7, "fdinfo/3",
	    OURS "drm-cycles-gfx:\t100\ndrm-total-cycles-gfx:\t5000\n"
		 "drm-cycles-enc:\t0\ndrm-total-cycles-enc:\t5000\ndrm-engine-capacity-enc:\t2\n");
	tick();
	put(7, "fdinfo/3",
	    OURS
	    "drm-cycles-gfx:\t350\ndrm-total-cycles-gfx:\t6000\n"
	    "drm-cycles-enc:\t250\ndrm-total-cycles-enc:\t6000\ndrm-engine-capacity-enc:\t2\n");
	assert_int_equal(tick(), 25);
	assert_int_equal(usage->busy_ns[1], TICK_NS / 8);
}

static void test_busy_time_keeps_its_high_water_mark(void **state)
{
	(void)state;
	put_busy(7, 1, 100);
	assert_int_equal(tick(), 0);
	put_busy(7, 1, 98);
	assert_int_equal(tick(), 0);
	put_busy(7, 1, 110);
	assert_int_equal(tick(), 10);
}

static void test_clients_come_and_go_without_a_jump(void **state)
{
	(void)state;
	put_busy(7, 1, 5000);
	tick();
	put_busy(7, 1, 5020);
	put_busy(8, 2, 9000);
	assert_int_equal(tick(), 20);
	assert_int_equal(remove_tree(path_of(7, "")), 0);
	put_busy(8, 2, 9030);
	assert_int_equal(tick(), 30);
	assert_int_equal(usage->process_count, 1);
}

static void test_a_reused_descriptor_is_a_new_client(void **state)
{
	(void)state;
	put_busy(7, 1, 100);
	tick();
	put_busy(7, 2, 900);
	assert_int_equal(tick(), 0);
	put_busy(7, 2, 905);
	assert_int_equal(tick(), 5);
	put(7, "fdinfo/3", "pos:\t0\n");
	tick();
	assert_int_equal(usage->process_count, 0);
}

static void test_a_missing_engine_is_zero_only_where_idle_ones_are_omitted(void **state)
{
	(void)state;
	put(7, "fdinfo/3", OURS "drm-client-id:\t1\n");
	tick();
	assert_true(usage->lacks_busy);
	assert_false(usage->processes[0].has_busy);

	filter.omits_idle_engines = true;
	tick();
	assert_false(usage->lacks_busy);
	put_busy(7, 1, 40);
	assert_int_equal(tick(), 40);
}

static void test_a_shared_client_counts_once_with_a_stable_owner(void **state)
{
	(void)state;
	const char *shared = OURS "drm-client-id:\t4\ndrm-resident-vram:\t100 MiB\n";
	put(1, "cmdline", "/usr/lib/systemd/systemd");
	put(1, "fdinfo/30", shared);
	put(20, "fdinfo/3", shared);
	put(20, "fdinfo/4", shared);
	put(21, "fdinfo/3", shared);
	put(22, "fdinfo/3",
	    "drm-driver:\tamdgpu\ndrm-pdev:\t0000:04:00.0\ndrm-client-id:\t4\n"
	    "drm-resident-vram:\t1 MiB\n");
	for (int i = 0; i < 100; i++) {
		tick();
		assert_int_equal(usage->process_count, 1);
		assert_int_equal(usage->processes[0].pid, 20);
		assert_int_equal(usage->processes[0].bytes, 100 * MIB);
		put(10, "fdinfo/3", shared);
	}
	assert_int_equal(remove_tree(path_of(20, "")), 0);
	tick();
	assert_int_equal(usage->processes[0].pid, 21);
}

static void test_a_process_that_left_mid_scan_stops_nothing(void **state)
{
	(void)state;
	mkdir(path_of(5, ""), 0700);
	put(6, "comm", "leaving");
	assert_int_equal(symlink("gone", path_of(6, "fdinfo/3")), 0);
	put_busy(7, 1, 0);
	tick();
	assert_int_equal(usage->process_count, 1);
	assert_false(usage->is_incomplete);
}

static void test_a_young_process_is_watched_closely_and_an_old_one_slowly(void **state)
{
	(void)state;
	put(7, "fdinfo/0", "pos:\t0\n");
	tick();
	put(8, "fdinfo/0", "pos:\t0\n");
	tick();
	put_busy(7, 1, 0);
	put_busy(8, 2, 0);
	tick();
	assert_int_equal(usage->process_count, 1);
	assert_int_equal(usage->processes[0].pid, 8);
	now_ns += 5 * NS_PER_S;
	tick();
	assert_int_equal(usage->process_count, 2);
}

static void test_too_many_processes_make_the_sum_incomplete(void **state)
{
	(void)state;
	for (int pid = 1; pid <= SAMPLE_MAX_PROCESSES + 1; pid++)
		put_busy(pid, pid, 0);
	tick();
	assert_int_equal(usage->process_count, SAMPLE_MAX_PROCESSES);
	assert_true(usage->is_incomplete);
}

#define WITH_PROC(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_keys_that_share_a_prefix_stay_apart),
		cmocka_unit_test(test_one_size_stands_for_each_region),
		cmocka_unit_test(test_junk_is_absent),
		cmocka_unit_test(test_quirks_of_amdgpu),
		WITH_PROC(test_cycles_are_a_share_of_total_cycles_and_capacity),
		WITH_PROC(test_busy_time_keeps_its_high_water_mark),
		WITH_PROC(test_clients_come_and_go_without_a_jump),
		WITH_PROC(test_a_reused_descriptor_is_a_new_client),
		WITH_PROC(test_a_missing_engine_is_zero_only_where_idle_ones_are_omitted),
		WITH_PROC(test_a_shared_client_counts_once_with_a_stable_owner),
		WITH_PROC(test_a_process_that_left_mid_scan_stops_nothing),
		WITH_PROC(test_a_young_process_is_watched_closely_and_an_old_one_slowly),
		WITH_PROC(test_too_many_processes_make_the_sum_incomplete),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
