#include "daemon/sampler/sampler.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "daemon/sampler/device.h"

#define DRAINS_PER_RING 4

/* A read this costly holds a driver's lock, so it may take a tenth of the time at most. */
#define SLOW_READ_NS NS_PER_MS
#define PERIOD_PER_SLOW_READ 10

/* A third of what a device queues, and no longer than the period of its governor's files. */
#define SAMPLES_PER_BATCH 10
#define LONGEST_BATCH_NS (10 * NS_PER_MS)

#define HUNG_READ_NS (200 * NS_PER_MS)
#define MIN_PLANNED_ROWS 16

/* Often enough to keep rings small, and rarely enough to cost little beside the ticks. */
static int64_t drain_period_for(int64_t shortest_period_ns)
{
	if (shortest_period_ns < NS_PER_MS)
		return 50 * NS_PER_MS;
	return (shortest_period_ns < 5 * NS_PER_MS ? 500 : 700) * NS_PER_MS;
}

void sampler_init(struct sampler *sampler, record_handler handler, void *data)
{
	*sampler = (struct sampler){
		.handler = handler,
		.data = data,
		.drain_period_ns = drain_period_for(INT64_MAX),
	};
}

static int64_t slow_cost_ns(const struct sampled_source *sampled)
{
	int64_t cost_ns = atomic_load(&sampled->cost_ns);
	return cost_ns >= SLOW_READ_NS ? cost_ns : 0;
}

static bool runs_alone(const struct sampled_source *sampled)
{
	return sampled->source->is_slow || sampled->planned_cost_ns || sampled->has_hung;
}

/*
 * Waking a thread costs more than a quick read. So a source that refreshes slowly rides on
 * every nth tick of the quickest thread, if those leave time for any read that is not slow.
 */
static int64_t thread_period_ns(const struct sampler *sampler, const struct sampled_source *sampled)
{
	int64_t quickest_ns = sampled->read_period_ns;
	array_for_each(struct sampled_source *, other, &sampler->sources) {
		if (!runs_alone(*other))
			quickest_ns = MIN(quickest_ns, (*other)->read_period_ns);
	}
	bool rides = !runs_alone(sampled) && sampled->source->power == SOURCE_HARMLESS &&
		     sampled->period_ns == sampled->source->min_period_ns &&
		     quickest_ns >= SLOW_READ_NS && sampled->period_ns % quickest_ns == 0;
	return rides ? quickest_ns : sampled->read_period_ns;
}

/* Fills `sources` with those that share a thread with this one, if it is the first of them. */
static bool gather(const struct sampler *sampler, const struct sampled_source *leader,
		   struct array *sources)
{
	int64_t period_ns = thread_period_ns(sampler, leader);
	sources->size = 0;
	array_for_each(struct sampled_source *, sampled, &sampler->sources) {
		if (*sampled == leader || (!runs_alone(leader) && !runs_alone(*sampled) &&
					   thread_period_ns(sampler, *sampled) == period_ns))
			array_add_pointer(sources, *sampled);
	}
	return sources->data && *(struct sampled_source **)sources->data == leader;
}

static int64_t buffer_ns(const struct sampler *sampler)
{
	return DRAINS_PER_RING * sampler->drain_period_ns;
}

/* Removes from `unused` the thread that does this work already, and returns it, or NULL. */
static struct sampler_thread *claim_thread(const struct sampler *sampler, struct array *unused,
					   const struct array *sources, int64_t period_ns)
{
	array_for_each(struct sampler_thread *, item, unused) {
		struct sampler_thread *thread = *item;
		if (sampler_thread_matches(thread, sources, period_ns, buffer_ns(sampler))) {
			array_remove_pointer(unused, thread);
			return thread;
		}
	}
	return NULL;
}

static void start_thread(struct sampler *sampler, const struct array *sources, int64_t period_ns)
{
	struct sampler_thread *thread =
		sampler_thread_create(sources, period_ns, buffer_ns(sampler));
	if (thread)
		array_add_pointer(&sampler->threads, thread);
	else
		log_error("cannot start sampling: %s", strerror(errno));
	sampler->needs_new_threads |= !thread;
}

static void plan_periods(struct sampler *sampler)
{
	int64_t shortest_ns = INT64_MAX;
	array_for_each(struct sampled_source *, item, &sampler->sources) {
		struct sampled_source *sampled = *item;
		const struct source *source = sampled->source;
		sampled->planned_cost_ns = slow_cost_ns(sampled);
		sampled->planned_rows = MAX(sampled->planned_rows, MIN_PLANNED_ROWS);
		sampled->period_ns = MAX(MAX(sampled->planned.period_ns, source->min_period_ns),
					 PERIOD_PER_SLOW_READ * sampled->planned_cost_ns);
		if (source->max_period_ns)
			sampled->period_ns = MIN(sampled->period_ns, source->max_period_ns);
		sampled->read_period_ns =
			source_timer_ns(source, sampled->period_ns)
				? MIN(SAMPLES_PER_BATCH * sampled->period_ns, LONGEST_BATCH_NS)
				: sampled->period_ns;
		shortest_ns = MIN(shortest_ns, sampled->period_ns);
	}
	sampler->drain_period_ns = drain_period_for(shortest_ns);
}

static void assign_threads(struct sampler *sampler, bool kept_read_now, bool reads_once_more)
{
	sampler->needs_new_threads = false;
	plan_periods(sampler);

	struct array unused = { 0 }, sources = { 0 }, unserved = { 0 };
	array_append(&unused, sampler->threads.data, sampler->threads.size);
	array_for_each(struct sampled_source *, leader, &sampler->sources) {
		if (!gather(sampler, *leader, &sources))
			continue;
		struct sampler_thread *kept = claim_thread(sampler, &unused, &sources,
							   thread_period_ns(sampler, *leader));
		if (!kept)
			array_add_pointer(&unserved, *leader);
		else if (kept_read_now)
			sampler_thread_read_now(kept);
	}
	array_for_each(struct sampler_thread *, thread, &unused)
		sampler_thread_retire(*thread, reads_once_more);
	array_for_each(struct sampled_source *, leader, &unserved) {
		gather(sampler, *leader, &sources);
		start_thread(sampler, &sources, thread_period_ns(sampler, *leader));
	}
	array_finish(&unused);
	array_finish(&sources);
	array_finish(&unserved);
}

static void plan_inputs(struct sampled_source *sampled)
{
	struct source_demand *demand = &sampled->demand, *planned = &sampled->planned;
	if (sampled->source->is_fixed_while_open && planned->period_ns) {
		demand_add(demand, planned);
		demand->period_ns = planned->period_ns;
	} else if (sampled->source->is_fixed_while_open) {
		demand_add_named(demand, sampled->source);
	}
	sampled->plan += !demand_covers(planned, demand) || !demand_covers(demand, planned);
	*planned = *demand;
}

/* Harmless sources go first, so that the gate has their news within the same tick. */
static void add_sources(struct sampler *sampler, const struct array *devices, bool harmless)
{
	array_for_each(struct sampled_device *, device, devices) {
		for (size_t i = 0; i < (*device)->source_count; i++) {
			struct sampled_source *sampled = &(*device)->sources[i];
			if (!sampled->demand.period_ns ||
			    (sampled->source->power == SOURCE_HARMLESS) != harmless)
				continue;
			plan_inputs(sampled);
			atomic_store(&sampled->is_wanted, true);
			device_ref(*device);
			array_add_pointer(&sampler->sources, sampled);
		}
	}
}

void sampler_plan(struct sampler *sampler, const struct array *devices, bool reads_once_more)
{
	struct array previous = sampler->sources, unwanted = { 0 };
	sampler->sources = (struct array){ 0 };
	add_sources(sampler, devices, true);
	add_sources(sampler, devices, false);

	array_append(&unwanted, previous.data, previous.size);
	array_for_each(struct sampled_source *, sampled, &sampler->sources)
		array_remove_pointer(&unwanted, *sampled);
	array_for_each(struct sampled_source *, sampled, &unwanted) {
		(*sampled)->planned = (struct source_demand){ 0 };
		atomic_store(&(*sampled)->is_wanted, false);
	}
	assign_threads(sampler, true, reads_once_more);

	array_for_each(struct sampled_source *, sampled, &previous)
		device_unref((*sampled)->device);
	array_finish(&previous);
	array_finish(&unwanted);
}

static void pass_on(void *data, const struct sampler_record *record)
{
	struct sampler *sampler = data;
	if (record->row_count > record->sampled->planned_rows) {
		record->sampled->planned_rows = 2 * (size_t)record->row_count;
		sampler->needs_new_threads = true;
	}
	sampler->handler(sampler->data, record);
}

static bool has_outgrown_its_period(const struct sampled_source *sampled)
{
	int64_t cost_ns = slow_cost_ns(sampled), planned_ns = sampled->planned_cost_ns;
	bool is_slowed = sampled->period_ns == PERIOD_PER_SLOW_READ * planned_ns;
	if (cost_ns > 2 * planned_ns)
		return !runs_alone(sampled) || PERIOD_PER_SLOW_READ * cost_ns > sampled->period_ns;
	return is_slowed && atomic_load(&sampled->cost_ns) < planned_ns / 2;
}

static void watch_over(struct sampler *sampler, struct sampled_source *sampled)
{
	int64_t now_ns = clock_now_ns();
	int64_t stall_ns =
		atomic_load(&sampled->is_opening) ? 5 * SOURCE_STALL_NS : SOURCE_STALL_NS;
	int64_t since_ns = atomic_load(&sampled->busy_since_ns);
	int64_t busy_ns = since_ns ? now_ns - since_ns : 0;

	if (busy_ns > HUNG_READ_NS && !runs_alone(sampled))
		sampled->has_hung = sampler->needs_new_threads = true;
	if (busy_ns > stall_ns) {
		struct sampler_record stalled = {
			.sampled = sampled,
			.time_ns = now_ns,
			.period_ns = sampled->period_ns,
			.state = RECORD_STALLED,
			.plan = sampled->plan,
		};
		sampler->handler(sampler->data, &stalled);
	}
	sampler->needs_new_threads |= has_outgrown_its_period(sampled);
}

void sampler_drain(struct sampler *sampler)
{
	struct sampler_thread **threads = sampler->threads.data;
	size_t kept = 0;
	for (size_t i = 0; i < array_count(&sampler->threads, struct sampler_thread *); i++) {
		bool has_ended = sampler_thread_has_ended(threads[i]);
		sampler_thread_drain(threads[i], pass_on, sampler);
		if (has_ended)
			sampler_thread_destroy(threads[i]);
		else
			threads[kept++] = threads[i];
	}
	sampler->threads.size = kept * sizeof(struct sampler_thread *);

	array_for_each(struct sampled_source *, sampled, &sampler->sources)
		watch_over(sampler, *sampled);
	if (sampler->needs_new_threads)
		assign_threads(sampler, false, false);
}

bool sampler_is_settled(const struct sampler *sampler)
{
	array_for_each(struct sampler_thread *, thread, &sampler->threads) {
		if (sampler_thread_is_awaited(*thread))
			return false;
	}
	return true;
}

void sampler_finish(struct sampler *sampler)
{
	sampler_plan(sampler, &(struct array){ 0 }, false);
	for (sampler_drain(sampler); !sampler_is_settled(sampler); sampler_drain(sampler))
		nanosleep(&(struct timespec){ .tv_nsec = NS_PER_MS }, NULL);
	array_for_each(struct sampler_thread *, thread, &sampler->threads)
		sampler_thread_abandon(*thread);
	array_finish(&sampler->threads);
}
