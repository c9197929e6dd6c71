#include "daemon/sampler/task.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "daemon/sampler/record.h"
#include "probes/linux/runtime_pm.h"

#define READS_PER_COST 4
#define MAX_SAMPLES_PER_TICK 4096

void task_init(struct sampler_task *task, struct sampled_source *sampled)
{
	const struct source *source = sampled->source;
	size_t input_count = array_count(&source->inputs, struct source_input), count = 0;
	unsigned *inputs = xcalloc(input_count, sizeof(*inputs));
	uint32_t *tags = xcalloc(input_count, sizeof(*tags));

	*task = (struct sampler_task){ .sampled = sampled,
				       .read_period_ns = sampled->read_period_ns,
				       .plan = sampled->plan,
				       .planned_rows = sampled->planned_rows,
				       .serial = ++sampled->task_count };
	for (unsigned i = 0; i < input_count; i++) {
		const struct source_input *input = source_input(source, i);
		if (!sampled->planned.inputs[i])
			continue;
		bool is_level = input->kind == INPUT_LEVEL;
		task->has_totals |= !is_level;
		if (input->signals_work && sampled->gate->can_pause)
			array_append(is_level ? &task->work_levels : &task->work_totals, &i,
				     sizeof(i));
		inputs[count] = i;
		tags[count++] = input->tag;
	}
	task->request = (struct source_request){ inputs, tags, count, sampled->period_ns };
	task->trails_clock =
		source->holds_samples_back || source_timer_ns(source, sampled->period_ns);
	task->asks_if_off = sampled->planned.frequency && source->gpu &&
			    source->power == SOURCE_HARMLESS && source->gpu->power.pause_after_ns &&
			    !source->reports_changes;

	task->sample.value_count = input_count;
	task->sample.values = xcalloc(input_count, sizeof(union reading));
	if (sampled->planned.rows)
		task->sample.rows =
			xreallocarray(NULL, SAMPLE_MAX_PROCESSES, sample_row_size(input_count));
}

void task_finish(struct sampler_task *task)
{
	source_request_finish(&task->request);
	array_finish(&task->work_levels);
	array_finish(&task->work_totals);
	free(task->sample.values);
	free(task->sample.rows);
}

bool task_is_as_planned(const struct sampler_task *task)
{
	const struct sampled_source *sampled = task->sampled;
	return task->plan == sampled->plan && task->request.period_ns == sampled->period_ns &&
	       task->planned_rows == sampled->planned_rows;
}

/* Returns the record, for the caller to commit, or NULL if the ring is full. */
static struct sampler_record *reserve(struct sampler_task *task, struct ring *ring,
				      const struct sampler_record *head)
{
	struct sampler_record *record =
		ring_reserve(ring, record_size(head->value_count, head->row_count));
	if (!record) {
		task->dropped++;
		task->sampled->restarts |= head->bounds_loss || head->is_baseline;
		return NULL;
	}

	*record = *head;
	record->sampled = task->sampled;
	/* A queued sample is one of the device's own ticks, whenever and by whom it is read. */
	bool is_queued = task->sampled->is_queued && head->state == RECORD_READ;
	record->is_extra = task->is_extra && !is_queued;
	record->period_ns = is_queued ? task->sampled->opened.period_ns : task->request.period_ns;
	record->gpu_was_reset = task->sampled->was_reset;
	record->dropped = task->dropped;
	record->missed_ticks = task->missed_ticks;
	memcpy(record->values, task->sample.values, head->value_count * sizeof(union reading));
	if (head->row_count)
		memcpy(record->values + head->value_count, task->sample.rows,
		       head->row_count * sample_row_size(head->value_count));
	task->dropped = task->missed_ticks = 0;
	task->sampled->was_reset = false;
	return record;
}

static void push(struct sampler_task *task, struct ring *ring, const struct sampler_record *head)
{
	if (reserve(task, ring, head))
		ring_commit(ring);
}

/* The restarted totals are missing at the end of one interval, and are the baseline of the next. */
static void push_restarted_inputs(struct sampler_task *task, struct ring *ring,
				  struct sampler_record *head)
{
	struct sampler_record *record = reserve(task, ring, head);
	if (!record)
		return;
	for (unsigned i = 0; i < head->value_count; i++) {
		if (task->sample.restarted_inputs[i / 8] & 1U << i % 8)
			record->values[i].total = READING_MISSING;
	}
	ring_commit(ring);
	head->is_baseline = true;
	head->restarted = head->bounds_loss = false;
	push(task, ring, head);
}

static void note_cost(struct sampled_source *sampled, int64_t cost_ns)
{
	bool is_first = sampled->reads % READS_PER_COST == 0;
	sampled->cheapest_ns = is_first ? cost_ns : MIN(sampled->cheapest_ns, cost_ns);
	if (++sampled->reads % READS_PER_COST == 0)
		atomic_store_explicit(&sampled->cost_ns, sampled->cheapest_ns,
				      memory_order_relaxed);
}

static void note_work(struct sampler_task *task)
{
	const union reading *values = task->sample.values;
	bool has_work = false;
	array_for_each(unsigned, input, &task->work_levels)
		has_work |= values[*input].level > 0;

	uint64_t total = 0;
	array_for_each(unsigned, input, &task->work_totals)
		total += values[*input].total == READING_MISSING ? 0 : values[*input].total;
	if (has_work || total > task->sampled->work_total)
		gate_note_work(task->sampled->gate, task->now_ns);
	task->sampled->work_total = total;
}

/* Returns what the source's read returned, and how long that took. */
static int read_once(struct sampler_task *task, int64_t *cost_ns)
{
	struct sampled_source *sampled = task->sampled;
	struct sample *sample = &task->sample;
	memset(sample->values, 0xff, sample->value_count * sizeof(union reading));
	sample->time_ns = 0;
	sample->gap_reason = NULL;
	sample->restarted = sample->gpu_was_reset = sample->has_more = false;
	sample->has_restarted_inputs = false;
	sample->row_count = 0;
	sample->is_extra = task->is_extra;
	sample->begun_ns = task->now_ns;
	sampled->source->failure = NULL;

	int result = sampled->source->ops->read(sampled->source, &sampled->opened, sample);
	*cost_ns = clock_now_ns() - task->now_ns;
	task->now_ns += *cost_ns;
	note_cost(sampled, *cost_ns);
	sampled->restarts |= sample->restarted || sample->gpu_was_reset;
	sampled->was_reset |= sample->gpu_was_reset;
	return result;
}

/* Being preempted around a read leaves its time in doubt, which would skew two rates. */
static bool is_time_in_doubt(const struct sampler_task *task, int64_t cost_ns)
{
	const struct sampled_source *sampled = task->sampled;
	int64_t usual_ns = atomic_load_explicit(&sampled->cost_ns, memory_order_relaxed);
	return task->has_totals && !task->sample.time_ns && !task->sample.gpu_was_reset &&
	       !task->sample.restarted && !task->sample.has_restarted_inputs &&
	       !sampled->source->is_slow && cost_ns > 2 * usual_ns + task->request.period_ns / 32;
}

/* A device skips ticks while its queue is full or its driver is late. */
static uint32_t count_skipped_ticks(struct sampled_source *sampled, int64_t time_ns)
{
	int64_t period_ns = sampled->opened.period_ns;
	int64_t due_ns = sampled->queued_due_ns ? MIN(sampled->queued_due_ns, time_ns) : time_ns;
	int64_t skipped = (time_ns - due_ns) / period_ns;
	sampled->queued_due_ns = due_ns + (skipped + 1) * period_ns;
	return (uint32_t)MIN(skipped, INT32_MAX);
}

static void push_sample(struct sampler_task *task, struct ring *ring, int64_t cost_ns)
{
	struct sampled_source *sampled = task->sampled;
	const struct sample *sample = &task->sample;
	struct sampler_record head = {
		.time_ns = sample->time_ns ? sample->time_ns : task->now_ns - cost_ns / 2,
		.plan = sampled->opened_plan,
		.reason = sample->gap_reason,
		.restarted = sampled->restarts,
		.bounds_loss = sampled->restarts || sample->has_restarted_inputs,
		.is_baseline = sampled->has_new_origins,
		.lists_rows = sample->rows != NULL,
		.gpu_is_off = task->asks_if_off && gpu_is_suspended(sampled->source->gpu),
		.value_count = (uint16_t)sample->value_count,
		.row_count = (uint16_t)sample->row_count,
	};
	if (sample->gap_reason != sampled->gap_reason && !head.bounds_loss && !task->is_extra) {
		sampled->gap_reason = sample->gap_reason;
		head.bounds_loss = true;
	}
	if (sampled->is_queued)
		task->missed_ticks = count_skipped_ticks(sampled, head.time_ns);
	sampled->restarts = sampled->has_new_origins = false;
	sampled->backoff_ns = 0;
	if (sample->has_restarted_inputs)
		push_restarted_inputs(task, ring, &head);
	else
		push(task, ring, &head);
}

/* Returns whether there was any. */
static bool read_samples(struct sampler_task *task, struct ring *ring)
{
	struct sampled_source *sampled = task->sampled;
	bool has_read = false;
	for (unsigned i = 0; i == 0 || (task->sample.has_more && i < MAX_SAMPLES_PER_TICK); i++) {
		int64_t cost_ns;
		int result = read_once(task, &cost_ns);
		if (result == 0 && is_time_in_doubt(task, cost_ns))
			result = read_once(task, &cost_ns);
		if (result < 0) {
			sampled_source_fail(sampled, result);
			break;
		}
		if (result == SOURCE_NO_SAMPLE || cost_ns > SOURCE_STALL_NS)
			continue;
		if (sampled->gate->can_pause)
			note_work(task);
		push_sample(task, ring, cost_ns);
		has_read = true;
	}
	return has_read;
}

static void adopt(struct sampler_task *task)
{
	task->sampled->opened_by = task->serial;
	task->sampled->opened_plan = task->plan;
	task->sampled->opened.period_ns = task->request.period_ns;
}

static void open_and_read(struct sampler_task *task, struct ring *ring)
{
	struct sampled_source *sampled = task->sampled;
	atomic_store(&sampled->is_opening, true);
	if (sampled->is_open)
		sampled_source_change(sampled, &task->request);
	else
		sampled_source_open(sampled, &task->request);
	adopt(task);
	task->now_ns = clock_now_ns();
	atomic_store(&sampled->busy_since_ns, task->now_ns);
	atomic_store(&sampled->is_opening, false);
	if (sampled->is_open)
		read_samples(task, ring);
}

/*
 * The source is open for other inputs or another period. It is read that way once more, so that the
 * recordings that go on lose nothing, and right after the change, so that they have a baseline.
 */
static void change_plan(struct sampler_task *task, struct ring *ring)
{
	struct sampled_source *sampled = task->sampled;
	if (task->serial < sampled->opened_by)
		return;
	bool has_read = read_samples(task, ring), was_extra = task->is_extra;
	if (sampled->is_open && sampled->is_queued && task->now_ns > sampled->queued_due_ns) {
		/* The queue may have been full, and then its next sample covers the time since. */
		struct timespec two_ticks = timespec_from_ns(2 * sampled->opened.period_ns);
		nanosleep(&two_ticks, NULL);
		task->now_ns = clock_now_ns();
		read_samples(task, ring);
	}
	if (!sampled->is_open || (!has_read && sampled_source_must_rejoin(sampled)))
		return;
	task->is_extra = true;
	open_and_read(task, ring);
	task->is_extra = was_extra;
}

static void read_source(struct sampler_task *task, struct ring *ring)
{
	struct sampled_source *sampled = task->sampled;
	if (!sampled->is_open) {
		if (task->now_ns >= sampled->retry_at_ns)
			open_and_read(task, ring);
		return;
	}
	if (sampled->opened_by != task->serial) {
		if (!sampled_source_serves(sampled, &task->request)) {
			change_plan(task, ring);
			return;
		}
		adopt(task);
	}
	read_samples(task, ring);
}

static void sample_source(struct sampler_task *task, struct ring *ring)
{
	struct sampled_source *sampled = task->sampled;
	int64_t now_ns = task->now_ns;
	enum source_power power = sampled->source->power;
	enum gate_state gate =
		power == SOURCE_HARMLESS ? GATE_OPEN : gate_check(sampled->gate, now_ns);
	task->is_paused = gate == GATE_PAUSED;
	if (gate != GATE_OPEN) {
		if (power == SOURCE_AWAKE_WHILE_OPEN)
			sampled_source_close(sampled);
		uint8_t state = gate == GATE_ASLEEP ? RECORD_ASLEEP : RECORD_PAUSED;
		push(task, ring,
		     &(struct sampler_record){
			     .time_ns = now_ns, .plan = task->plan, .state = state });
		return;
	}

	read_source(task, ring);
	if (!sampled->is_open) {
		struct sampler_record failed = {
			.time_ns = now_ns,
			.plan = task->plan,
			.state = RECORD_FAILED,
			.reason = sampled->failure,
			.error = (int16_t)sampled->error,
		};
		push(task, ring, &failed);
	}
}

int64_t task_run(struct sampler_task *task, struct ring *ring, int64_t now_ns, int64_t min_gap_ns)
{
	struct sampled_source *sampled = task->sampled;
	if (atomic_exchange(&sampled->is_taken, true))
		return now_ns;

	task->now_ns = now_ns;
	int64_t gap_ns =
		now_ns - atomic_load_explicit(&sampled->last_read_ns, memory_order_relaxed);
	if (gap_ns < MAX(min_gap_ns, sampled->source->min_period_ns / 4 * 3)) {
		task->missed_ticks++;
	} else {
		atomic_store_explicit(&sampled->last_read_ns, now_ns, memory_order_relaxed);
		atomic_store_explicit(&sampled->busy_since_ns, now_ns, memory_order_relaxed);
		sample_source(task, ring);
		atomic_store_explicit(&sampled->busy_since_ns, 0, memory_order_relaxed);
	}
	atomic_store_explicit(&sampled->is_taken, false, memory_order_release);
	return task->now_ns;
}

void task_run_extra(struct sampler_task *task, struct ring *ring)
{
	struct sampled_source *sampled = task->sampled;
	if (atomic_exchange(&sampled->is_taken, true))
		return;

	task->now_ns = clock_now_ns();
	int64_t gap_ns = sampled->source->min_period_ns / 4 * 3;
	int64_t since_ns = task->now_ns - atomic_load(&sampled->last_read_ns);
	if (!gap_ns || task->trails_clock ||
	    (since_ns >= gap_ns && task->request.period_ns - since_ns >= gap_ns)) {
		task->is_extra = true;
		atomic_store(&sampled->busy_since_ns, task->now_ns);
		sample_source(task, ring);
		atomic_store(&sampled->busy_since_ns, 0);
		task->is_extra = false;
	}
	atomic_store(&sampled->is_taken, false);
}

void task_leave(struct sampler_task *task)
{
	struct sampled_source *sampled = task->sampled;
	if (atomic_load(&sampled->is_wanted) || atomic_exchange(&sampled->is_taken, true))
		return;
	sampled_source_close(sampled);
	atomic_store(&sampled->is_taken, false);
}
