#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "daemon/sampler/gate.h"
#include "probes/source.h"
#include "tests/support/unit.h"

#define AT(seconds) ((int64_t)((1000 + (seconds)) * 1e9))

static void set_status(const struct gpu *gpu, const char *status)
{
	char line[32];
	format_into(line, sizeof(line), "%-16s", status);
	assert_int_equal(pwrite(gpu->power.status_fd, line, 16, 0), 16);
}

static struct gpu *laptop_gpu(const char *status)
{
	struct gpu *gpu = gpu_create(0, &(struct gpu_identity){ 0 });
	FILE *file = tmpfile();
	gpu->power = (struct gpu_power){ dup(fileno(file)), NS_PER_S, 5 * NS_PER_S };
	fclose(file);
	set_status(gpu, status);
	return gpu;
}

static void idle_gpu_is_left_alone_until_something_else_wakes_it(void **state)
{
	(void)state;
	struct gpu *gpu = laptop_gpu("active");
	struct gate gate;
	gate_init(&gate, gpu);
	assert_int_equal(gate_check(&gate, AT(0)), GATE_OPEN);
	gate_note_work(&gate, AT(0.9));
	assert_int_equal(gate_check(&gate, AT(1.5)), GATE_OPEN);
	assert_int_equal(gate_check(&gate, AT(2)), GATE_PAUSED);
	assert_int_equal(gate_check(&gate, AT(7)), GATE_PAUSED);
	set_status(gpu, "suspended");
	assert_int_equal(gate_check(&gate, AT(100)), GATE_ASLEEP);
	set_status(gpu, "active");
	assert_int_equal(gate_check(&gate, AT(101)), GATE_OPEN);
	assert_int_equal(gate_check(&gate, AT(103)), GATE_PAUSED);
	gpu_destroy(gpu);
}

static void gpu_that_others_hold_awake_is_read_again(void **state)
{
	(void)state;
	struct gpu *gpu = laptop_gpu("active");
	struct gate gate;
	gate_init(&gate, gpu);
	assert_int_equal(gate_check(&gate, AT(0)), GATE_OPEN);
	assert_int_equal(gate_check(&gate, AT(2)), GATE_PAUSED);
	assert_int_equal(gate_check(&gate, AT(8)), GATE_OPEN);
	assert_int_equal(gate_check(&gate, AT(30)), GATE_OPEN);
	assert_int_equal(gate_check(&gate, AT(39)), GATE_PAUSED);
	gpu_destroy(gpu);
}

static void without_a_power_state_only_a_harmless_signal_opens_the_gate(void **state)
{
	(void)state;
	struct gpu *gpu = gpu_create(0, &(struct gpu_identity){ 0 });
	gpu->power.pause_after_ns = NS_PER_S;
	struct gate gate;
	gate_init(&gate, gpu);
	assert_int_equal(gate_check(&gate, AT(0)), GATE_OPEN);

	static const struct source_ops no_ops = { 0 };
	source_add_input(source_create(gpu, "signal", &no_ops, NULL), "busy",
			 (struct source_input){ .signals_work = true });
	gate_init(&gate, gpu);
	assert_int_equal(gate_check(&gate, AT(0)), GATE_PAUSED);
	gate_note_work(&gate, AT(1));
	assert_int_equal(gate_check(&gate, AT(1)), GATE_OPEN);
	assert_int_equal(gate_check(&gate, AT(100)), GATE_PAUSED);
	gpu_destroy(gpu);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(idle_gpu_is_left_alone_until_something_else_wakes_it),
		cmocka_unit_test(gpu_that_others_hold_awake_is_read_again),
		cmocka_unit_test(without_a_power_state_only_a_harmless_signal_opens_the_gate),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
