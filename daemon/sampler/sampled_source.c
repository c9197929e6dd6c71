#include "daemon/sampler/sampled_source.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "daemon/sampler/record.h"
#include "probes/linux/runtime_pm.h"

#define FIRST_BACKOFF_NS (50 * NS_PER_MS)
#define LONGEST_BACKOFF_NS (5 * NS_PER_S)
#define READS_PER_COST 4
#define MAX_SAMPLES_PER_TICK 4096

static void *duplicate(const void *data, size_t size)
{
	void *copy = xcalloc(size, 1);
	return size ? memcpy(copy, data, size) : copy;
}

static void request_finish(struct source_request *request)
{
	free((void *)request->inputs);
	free((void *)request->tags);
	*request = (struct source_request){ 0 };
}

static void close_source(struct sampled_source *sampled)
{
	if (sampled->is_open && sampled->source->ops->close)
		sampled->source->ops->close(sampled->source);
	sampled->is_open = false;
}

void sampled_source_init(struct sampled_source *sampled, struct source *source,
			 struct sampled_device *device, struct gate *gate)
{
	*sampled = (struct sampled_source){ .source = source, .device = device, .gate = gate };
}

void sampled_source_finish(struct sampled_source *sampled)
{
	close_source(sampled);
	request_finish(&sampled->opened);
	array_finish(&sampled->subscriptions);
}

void demand_add_period(struct source_demand *demand, int64_t period_ns)
{
	if (!demand->period_ns || period_ns < demand->period_ns)
		demand->period_ns = period_ns;
}

void task_init(struct sampler_task *task, struct sampled_source *sampled)
{
	const struct source *source = sampled->source;
	size_t input_count = array_count(&source->inputs, struct source_input), count = 0;
	unsigned *inputs = xcalloc(input_count, sizeof(*inputs));
	uint32_t *tags = xcalloc(input_count, sizeof(*tags));

	*task = (struct sampler_task){ .sampled = sampled,
				       .plan = sampled->plan,
				       .serial = ++sampled->task_count };
	for (unsigned i = 0; i < input_count; i++) {
		const struct source_input *input = source_input(source, i);
		if (!sampled->demand.inputs[i])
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
	task->asks_if_off = sampled->demand.frequency && source->power == SOURCE_HARMLESS &&
			    source->gpu->power.pause_after_ns && !source->reports_changes;

	task->sample.value_count = input_count;
	task->sample.values = xcalloc(input_count, sizeof(union reading));
	if (sampled->demand.processes)
		task->sample.rows =
			xreallocarray(NULL, SAMPLE_MAX_PROCESSES, sample_row_size(input_count));
}

void task_finish(struct sampler_task *task)
{
	request_finish(&task->request);
	array_finish(&task->work_levels);
	array_finish(&task->work_totals);
	free(task->sample.values);
	free(task->sample.rows);
}

static void push(struct sampler_task *task, struct ring *ring, const struct sampler_record *head)
{
	struct sampler_record *record =
		ring_reserve(ring, record_size(head->value_count, head->row_count));
	if (!record) {
		task->dropped++;
		task->sampled->restarts |= head->restarted;
		return;
	}

	*record = *head;
	record->sampled = task->sampled;
	record->plan = task->plan;
	record->period_ns = task->request.period_ns;
	record->gpu_was_reset = task->sampled->was_reset;
	record->dropped = task->dropped;
	record->missed_ticks = task->missed_ticks;
	memcpy(record->values, task->sample.values, head->value_count * sizeof(union reading));
	if (head->row_count)
		memcpy(record->values + head->value_count, task->sample.rows,
		       head->row_count * sample_row_size(head->value_count));
	ring_commit(ring);
	task->dropped = task->missed_ticks = 0;
	task->sampled->was_reset = false;
}

static void fail(struct sampled_source *sampled, int error)
{
	sampled->error = -error;
	sampled->failure = sampled->source->failure;
	close_source(sampled);
	sampled->backoff_ns =
		MIN(MAX(2 * sampled->backoff_ns, FIRST_BACKOFF_NS), LONGEST_BACKOFF_NS);
	sampled->retry_at_ns = clock_now_ns() + sampled->backoff_ns;
}

static bool is_same_request(const struct source_request *a, const struct source_request *b)
{
	return a->period_ns == b->period_ns && a->count == b->count &&
	       memcmp(a->inputs, b->inputs, a->count * sizeof(*a->inputs)) == 0;
}

static bool ensure_open(struct sampler_task *task)
{
	struct sampled_source *sampled = task->sampled;
	const struct source_request *request = &task->request;
	bool is_as_planned =
		sampled->opened_by == task->serial || is_same_request(&sampled->opened, request);
	if (sampled->is_open && is_as_planned) {
		sampled->opened_by = task->serial;
		return true;
	}
	if (task->now_ns < sampled->retry_at_ns)
		return false;

	atomic_store(&sampled->is_opening, true);
	close_source(sampled);
	request_finish(&sampled->opened);
	sampled->opened_by = task->serial;
	sampled->opened = *request;
	sampled->opened.inputs =
		duplicate(request->inputs, request->count * sizeof(*request->inputs));
	sampled->opened.tags = duplicate(request->tags, request->count * sizeof(*request->tags));

	const struct source_ops *ops = sampled->source->ops;
	sampled->source->failure = NULL;
	int error = ops->open ? ops->open(sampled->source, &sampled->opened) : 0;
	if (error < 0)
		fail(sampled, error);
	sampled->is_open = error >= 0;
	sampled->restarts = true;
	sampled->work_total = READING_MISSING;
	task->now_ns = clock_now_ns();
	atomic_store(&sampled->busy_since_ns, task->now_ns);
	atomic_store(&sampled->is_opening, false);
	return sampled->is_open;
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
	*sample = (struct sample){
		.values = memset(sample->values, 0xff, sample->value_count * sizeof(union reading)),
		.value_count = sample->value_count,
		.rows = sample->rows,
	};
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
	       !task->sample.restarted && !sampled->source->is_slow &&
	       cost_ns > 2 * usual_ns + task->request.period_ns / 32;
}

static void read_samples(struct sampler_task *task, struct ring *ring)
{
	struct sampled_source *sampled = task->sampled;
	const struct sample *sample = &task->sample;
	for (unsigned i = 0; i == 0 || (sample->has_more && i < MAX_SAMPLES_PER_TICK); i++) {
		int64_t cost_ns;
		int result = read_once(task, &cost_ns);
		if (result == 0 && is_time_in_doubt(task, cost_ns))
			result = read_once(task, &cost_ns);
		if (result < 0) {
			fail(sampled, result);
			return;
		}
		if (result == SOURCE_NO_SAMPLE || cost_ns > SOURCE_STALL_NS)
			continue;

		if (sampled->gate->can_pause)
			note_work(task);
		struct sampler_record head = {
			.time_ns = sample->time_ns ? sample->time_ns : task->now_ns - cost_ns / 2,
			.reason = sample->gap_reason,
			.restarted = sampled->restarts,
			.gpu_is_off = task->asks_if_off && gpu_is_suspended(sampled->source->gpu),
			.value_count = (uint16_t)sample->value_count,
			.row_count = (uint16_t)sample->row_count,
		};
		sampled->restarts = false;
		sampled->backoff_ns = 0;
		push(task, ring, &head);
	}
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
			close_source(sampled);
		uint8_t state = gate == GATE_ASLEEP ? RECORD_ASLEEP : RECORD_PAUSED;
		push(task, ring, &(struct sampler_record){ .time_ns = now_ns, .state = state });
		return;
	}

	if (ensure_open(task))
		read_samples(task, ring);
	if (!sampled->is_open) {
		struct sampler_record failed = {
			.time_ns = now_ns,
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

void task_leave(struct sampler_task *task)
{
	struct sampled_source *sampled = task->sampled;
	if (atomic_load(&sampled->is_wanted) || atomic_exchange(&sampled->is_taken, true))
		return;
	close_source(sampled);
	atomic_store(&sampled->is_taken, false);
}
