#include "daemon/sampler/gate.h"

#include "base/clock.h"
#include "probes/linux/runtime_pm.h"
#include "probes/source.h"

/* How long to trust that something else holds the GPU awake, before pausing to find out again. */
#define HELD_AWAKE_NS (30 * NS_PER_S)
#define AUTOSUSPEND_MARGIN_NS NS_PER_S

static bool has_harmless_signal(const struct gpu *gpu)
{
	array_for_each(struct source *, source, &gpu->sources) {
		array_for_each(const struct source_input, input, &(*source)->inputs) {
			if (input->signals_work && (*source)->power == SOURCE_HARMLESS)
				return true;
		}
	}
	return false;
}

void gate_init(struct gate *gate, const struct gpu *gpu)
{
	/* Without either of these, nothing could ever end a pause. */
	bool has_status = gpu->power.status_fd >= 0;
	*gate = (struct gate){
		.gpu = gpu,
		.can_pause = gpu->power.pause_after_ns && (has_status || has_harmless_signal(gpu)),
		.restarts = has_status,
	};
}

static void keep_open_until(struct gate *gate, int64_t until_ns)
{
	if (until_ns > atomic_load(&gate->open_until_ns))
		atomic_store_explicit(&gate->open_until_ns, until_ns, memory_order_release);
}

void gate_note_work(struct gate *gate, int64_t now_ns)
{
	keep_open_until(gate, now_ns + gate->gpu->power.pause_after_ns);
}

enum gate_state gate_check(struct gate *gate, int64_t now_ns)
{
	const struct gpu_power *power = &gate->gpu->power;
	if (gpu_is_suspended(gate->gpu)) {
		atomic_store(&gate->open_until_ns, 0);
		atomic_store(&gate->restarts, true);
		return GATE_ASLEEP;
	}
	if (!gate->can_pause)
		return GATE_OPEN;
	if (atomic_load(&gate->restarts)) {
		gate_note_work(gate, now_ns);
		atomic_store(&gate->restarts, false);
	}

	int64_t paused_ns = now_ns - atomic_load(&gate->open_until_ns);
	if (paused_ns < 0)
		return GATE_OPEN;
	if (power->status_fd < 0)
		return GATE_PAUSED;

	/* Displays are looked for once a pause, as that lists a folder. */
	int64_t pause_start_ns = now_ns - paused_ns;
	if (atomic_load(&gate->no_display_at_ns) != pause_start_ns) {
		if (gpu_drives_display(gate->gpu)) {
			gate_note_work(gate, now_ns);
			return GATE_OPEN;
		}
		atomic_store(&gate->no_display_at_ns, pause_start_ns);
	}
	if (power->autosuspend_ns && paused_ns > power->autosuspend_ns + AUTOSUSPEND_MARGIN_NS) {
		keep_open_until(gate, now_ns + HELD_AWAKE_NS);
		return GATE_OPEN;
	}
	return GATE_PAUSED;
}
