#include "daemon/sampler/feed.h"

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

static void close_source(struct feed *feed)
{
	if (feed->is_open && feed->source->ops->close)
		feed->source->ops->close(feed->source);
	feed->is_open = false;
}

void feed_init(struct feed *feed, struct source *source, struct device *device, struct gate *gate)
{
	*feed = (struct feed){ .source = source, .device = device, .gate = gate };
}

void feed_finish(struct feed *feed)
{
	close_source(feed);
	request_finish(&feed->opened);
	array_finish(&feed->taps);
}

void demand_add_period(struct demand *demand, int64_t period_ns)
{
	if (!demand->period_ns || period_ns < demand->period_ns)
		demand->period_ns = period_ns;
}

void task_init(struct task *task, struct feed *feed)
{
	const struct source *source = feed->source;
	size_t input_count = array_count(&source->inputs, struct input), count = 0;
	unsigned *inputs = xcalloc(input_count, sizeof(*inputs));
	uint32_t *tags = xcalloc(input_count, sizeof(*tags));

	*task = (struct task){ .feed = feed, .plan = feed->plan, .serial = ++feed->task_count };
	for (unsigned i = 0; i < input_count; i++) {
		const struct input *input = source_input(source, i);
		if (!feed->demand.inputs[i])
			continue;
		bool is_level = input->kind == INPUT_LEVEL;
		task->has_totals |= !is_level;
		if (input->signals_work && feed->gate->can_pause)
			array_append(is_level ? &task->work_levels : &task->work_totals, &i,
				     sizeof(i));
		inputs[count] = i;
		tags[count++] = input->tag;
	}
	task->request = (struct source_request){ inputs, tags, count, feed->period_ns };
	task->asks_if_off = feed->demand.frequency && source->power == SOURCE_HARMLESS &&
			    source->gpu->power.pause_after_ns && !source->reports_changes;

	task->sample.value_count = input_count;
	task->sample.values = xcalloc(input_count, sizeof(union reading));
	if (feed->demand.processes)
		task->sample.rows =
			xreallocarray(NULL, SAMPLE_MAX_PROCESSES, process_row_size(input_count));
}

void task_finish(struct task *task)
{
	request_finish(&task->request);
	array_finish(&task->work_levels);
	array_finish(&task->work_totals);
	free(task->sample.values);
	free(task->sample.rows);
}

static void push(struct task *task, struct ring *ring, const struct record *head)
{
	struct record *record = ring_reserve(ring, record_size(head->value_count, head->row_count));
	if (!record) {
		task->dropped++;
		task->feed->restarts |= head->restarted;
		return;
	}

	*record = *head;
	record->feed = task->feed;
	record->plan = task->plan;
	record->period_ns = task->request.period_ns;
	record->gpu_was_reset = task->feed->was_reset;
	record->dropped = task->dropped;
	record->missed_ticks = task->missed_ticks;
	memcpy(record->values, task->sample.values, head->value_count * sizeof(union reading));
	if (head->row_count)
		memcpy(record->values + head->value_count, task->sample.rows,
		       head->row_count * process_row_size(head->value_count));
	ring_commit(ring);
	task->dropped = task->missed_ticks = 0;
	task->feed->was_reset = false;
}

static void fail(struct feed *feed, int error)
{
	feed->error = -error;
	feed->failure = feed->source->failure;
	close_source(feed);
	feed->backoff_ns = MIN(MAX(2 * feed->backoff_ns, FIRST_BACKOFF_NS), LONGEST_BACKOFF_NS);
	feed->retry_at_ns = clock_now_ns() + feed->backoff_ns;
}

static bool is_same_request(const struct source_request *a, const struct source_request *b)
{
	return a->period_ns == b->period_ns && a->count == b->count &&
	       memcmp(a->inputs, b->inputs, a->count * sizeof(*a->inputs)) == 0;
}

static bool ensure_open(struct task *task)
{
	struct feed *feed = task->feed;
	const struct source_request *request = &task->request;
	bool is_as_planned =
		feed->opened_by == task->serial || is_same_request(&feed->opened, request);
	if (feed->is_open && is_as_planned) {
		feed->opened_by = task->serial;
		return true;
	}
	if (task->now_ns < feed->retry_at_ns)
		return false;

	atomic_store(&feed->is_opening, true);
	close_source(feed);
	request_finish(&feed->opened);
	feed->opened_by = task->serial;
	feed->opened = *request;
	feed->opened.inputs = duplicate(request->inputs, request->count * sizeof(*request->inputs));
	feed->opened.tags = duplicate(request->tags, request->count * sizeof(*request->tags));

	const struct source_ops *ops = feed->source->ops;
	feed->source->failure = NULL;
	int error = ops->open ? ops->open(feed->source, &feed->opened) : 0;
	if (error < 0)
		fail(feed, error);
	feed->is_open = error >= 0;
	feed->restarts = true;
	feed->work_total = READING_MISSING;
	task->now_ns = clock_now_ns();
	atomic_store(&feed->busy_since_ns, task->now_ns);
	atomic_store(&feed->is_opening, false);
	return feed->is_open;
}

static void note_cost(struct feed *feed, int64_t cost_ns)
{
	bool is_first = feed->reads % READS_PER_COST == 0;
	feed->cheapest_ns = is_first ? cost_ns : MIN(feed->cheapest_ns, cost_ns);
	if (++feed->reads % READS_PER_COST == 0)
		atomic_store_explicit(&feed->cost_ns, feed->cheapest_ns, memory_order_relaxed);
}

static void note_work(struct task *task)
{
	const union reading *values = task->sample.values;
	bool has_work = false;
	array_for_each(unsigned, input, &task->work_levels)
		has_work |= values[*input].level > 0;

	uint64_t total = 0;
	array_for_each(unsigned, input, &task->work_totals)
		total += values[*input].total == READING_MISSING ? 0 : values[*input].total;
	if (has_work || total > task->feed->work_total)
		gate_note_work(task->feed->gate, task->now_ns);
	task->feed->work_total = total;
}

/* Returns what the source's read returned, and how long that took. */
static int read_once(struct task *task, int64_t *cost_ns)
{
	struct feed *feed = task->feed;
	struct sample *sample = &task->sample;
	*sample = (struct sample){
		.values = memset(sample->values, 0xff, sample->value_count * sizeof(union reading)),
		.value_count = sample->value_count,
		.rows = sample->rows,
	};
	feed->source->failure = NULL;

	int result = feed->source->ops->read(feed->source, &feed->opened, sample);
	*cost_ns = clock_now_ns() - task->now_ns;
	task->now_ns += *cost_ns;
	note_cost(feed, *cost_ns);
	feed->restarts |= sample->restarted || sample->gpu_was_reset;
	feed->was_reset |= sample->gpu_was_reset;
	return result;
}

/* Being preempted around a read leaves its time in doubt, which would skew two rates. */
static bool is_time_in_doubt(const struct task *task, int64_t cost_ns)
{
	const struct feed *feed = task->feed;
	int64_t usual_ns = atomic_load_explicit(&feed->cost_ns, memory_order_relaxed);
	return task->has_totals && !task->sample.time_ns && !task->sample.gpu_was_reset &&
	       !task->sample.restarted && !feed->source->is_slow &&
	       cost_ns > 2 * usual_ns + task->request.period_ns / 32;
}

static void read_samples(struct task *task, struct ring *ring)
{
	struct feed *feed = task->feed;
	const struct sample *sample = &task->sample;
	for (unsigned i = 0; i == 0 || (sample->has_more && i < MAX_SAMPLES_PER_TICK); i++) {
		int64_t cost_ns;
		int result = read_once(task, &cost_ns);
		if (result == 0 && is_time_in_doubt(task, cost_ns))
			result = read_once(task, &cost_ns);
		if (result < 0) {
			fail(feed, result);
			return;
		}
		if (result == SOURCE_NO_SAMPLE || cost_ns > FEED_STALL_NS)
			continue;

		if (feed->gate->can_pause)
			note_work(task);
		struct record head = {
			.time_ns = sample->time_ns ? sample->time_ns : task->now_ns - cost_ns / 2,
			.reason = sample->gap_reason,
			.restarted = feed->restarts,
			.gpu_is_off = task->asks_if_off && gpu_is_suspended(feed->source->gpu),
			.value_count = (uint16_t)sample->value_count,
			.row_count = (uint16_t)sample->row_count,
		};
		feed->restarts = false;
		feed->backoff_ns = 0;
		push(task, ring, &head);
	}
}

static void sample_feed(struct task *task, struct ring *ring)
{
	struct feed *feed = task->feed;
	int64_t now_ns = task->now_ns;
	enum source_power power = feed->source->power;
	enum gate_state gate =
		power == SOURCE_HARMLESS ? GATE_OPEN : gate_check(feed->gate, now_ns);
	task->is_paused = gate == GATE_PAUSED;
	if (gate != GATE_OPEN) {
		if (power == SOURCE_AWAKE_WHILE_OPEN)
			close_source(feed);
		uint8_t state = gate == GATE_ASLEEP ? RECORD_ASLEEP : RECORD_PAUSED;
		push(task, ring, &(struct record){ .time_ns = now_ns, .state = state });
		return;
	}

	if (ensure_open(task))
		read_samples(task, ring);
	if (!feed->is_open) {
		struct record failed = {
			.time_ns = now_ns,
			.state = RECORD_FAILED,
			.reason = feed->failure,
			.error = (int16_t)feed->error,
		};
		push(task, ring, &failed);
	}
}

int64_t task_run(struct task *task, struct ring *ring, int64_t now_ns, int64_t min_gap_ns)
{
	struct feed *feed = task->feed;
	if (atomic_exchange(&feed->is_taken, true))
		return now_ns;

	task->now_ns = now_ns;
	int64_t gap_ns = now_ns - atomic_load_explicit(&feed->last_read_ns, memory_order_relaxed);
	if (gap_ns < MAX(min_gap_ns, feed->source->min_period_ns / 4 * 3)) {
		task->missed_ticks++;
	} else {
		atomic_store_explicit(&feed->last_read_ns, now_ns, memory_order_relaxed);
		atomic_store_explicit(&feed->busy_since_ns, now_ns, memory_order_relaxed);
		sample_feed(task, ring);
		atomic_store_explicit(&feed->busy_since_ns, 0, memory_order_relaxed);
	}
	atomic_store_explicit(&feed->is_taken, false, memory_order_release);
	return task->now_ns;
}

void task_leave(struct task *task)
{
	struct feed *feed = task->feed;
	if (atomic_load(&feed->is_wanted) || atomic_exchange(&feed->is_taken, true))
		return;
	close_source(feed);
	atomic_store(&feed->is_taken, false);
}
