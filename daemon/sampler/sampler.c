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

#define HUNG_READ_NS (200 * NS_PER_MS)
#define MIN_PLANNED_ROWS 16

/* Often enough to keep rings small, and rarely enough to cost little beside the ticks. */
static int64_t drain_period_for(int64_t shortest_period_ns)
{
	if (shortest_period_ns < NS_PER_MS)
		return 50 * NS_PER_MS;
	return (shortest_period_ns < 5 * NS_PER_MS ? 250 : 700) * NS_PER_MS;
}

void sampler_init(struct sampler *sampler, record_handler handler, void *data)
{
	*sampler = (struct sampler){
		.handler = handler,
		.data = data,
		.drain_period_ns = drain_period_for(INT64_MAX),
	};
}

static int64_t slow_cost_ns(const struct feed *feed)
{
	int64_t cost_ns = atomic_load(&feed->cost_ns);
	return cost_ns >= SLOW_READ_NS ? cost_ns : 0;
}

static bool runs_alone(const struct feed *feed)
{
	return feed->source->is_slow || feed->planned_cost_ns || feed->has_hung;
}

/*
 * Waking a thread costs more than a quick read. So a feed that refreshes slowly rides on every nth
 * tick of the quickest lane, if those leave time for any read that is not slow.
 */
static int64_t lane_period_ns(const struct sampler *sampler, const struct feed *feed)
{
	int64_t quickest_ns = feed->period_ns;
	array_for_each(struct feed *, other, &sampler->feeds) {
		if (!runs_alone(*other))
			quickest_ns = MIN(quickest_ns, (*other)->period_ns);
	}
	bool rides = !runs_alone(feed) && feed->source->power == SOURCE_HARMLESS &&
		     feed->period_ns == feed->source->min_period_ns &&
		     quickest_ns >= SLOW_READ_NS && feed->period_ns % quickest_ns == 0;
	return rides ? quickest_ns : feed->period_ns;
}

static void start_lane(struct sampler *sampler, const struct feed *leader)
{
	int64_t period_ns = lane_period_ns(sampler, leader);
	struct array feeds = { 0 };
	array_for_each(struct feed *, feed, &sampler->feeds) {
		if (*feed == leader || (!runs_alone(leader) && !runs_alone(*feed) &&
					lane_period_ns(sampler, *feed) == period_ns))
			array_add_pointer(&feeds, *feed);
	}
	if (feeds.data && *(struct feed **)feeds.data == leader) {
		struct lane *lane =
			lane_create(&feeds, period_ns, DRAINS_PER_RING * sampler->drain_period_ns);
		if (lane)
			array_add_pointer(&sampler->lanes, lane);
		else
			log_error("cannot start sampling: %s", strerror(errno));
		sampler->needs_new_lanes |= !lane;
	}
	array_finish(&feeds);
}

static void replace_lanes(struct sampler *sampler, bool reads_once_more)
{
	array_for_each(struct lane *, lane, &sampler->lanes)
		lane_retire(*lane, reads_once_more);

	sampler->needs_new_lanes = false;
	int64_t shortest_ns = INT64_MAX;
	array_for_each(struct feed *, item, &sampler->feeds) {
		struct feed *feed = *item;
		feed->planned_cost_ns = slow_cost_ns(feed);
		feed->planned_rows = MAX(feed->planned_rows, MIN_PLANNED_ROWS);
		feed->period_ns = MAX(MAX(feed->demand.period_ns, feed->source->min_period_ns),
				      PERIOD_PER_SLOW_READ * feed->planned_cost_ns);
		if (feed->source->max_period_ns)
			feed->period_ns = MIN(feed->period_ns, feed->source->max_period_ns);
		shortest_ns = MIN(shortest_ns, feed->period_ns);
	}
	sampler->drain_period_ns = drain_period_for(shortest_ns);
	array_for_each(struct feed *, feed, &sampler->feeds)
		start_lane(sampler, *feed);
}

/* Harmless feeds go first, so that the gate has their news within the same tick. */
static void add_feeds(struct sampler *sampler, const struct array *devices, bool harmless)
{
	array_for_each(struct device *, device, devices) {
		for (size_t i = 0; i < (*device)->feed_count; i++) {
			struct feed *feed = &(*device)->feeds[i];
			if (!feed->demand.period_ns ||
			    (feed->source->power == SOURCE_HARMLESS) != harmless)
				continue;
			feed->plan++;
			atomic_store(&feed->is_wanted, true);
			device_ref(*device);
			array_add_pointer(&sampler->feeds, feed);
		}
	}
}

void sampler_plan(struct sampler *sampler, const struct array *devices, bool reads_once_more)
{
	struct array previous = sampler->feeds;
	sampler->feeds = (struct array){ 0 };
	array_for_each(struct feed *, feed, &previous)
		atomic_store(&(*feed)->is_wanted, false);
	add_feeds(sampler, devices, true);
	add_feeds(sampler, devices, false);
	replace_lanes(sampler, reads_once_more);

	array_for_each(struct feed *, feed, &previous)
		device_unref((*feed)->device);
	array_finish(&previous);
}

static void pass_on(void *data, const struct record *record)
{
	struct sampler *sampler = data;
	if (record->row_count > record->feed->planned_rows) {
		record->feed->planned_rows = 2 * (size_t)record->row_count;
		sampler->needs_new_lanes = true;
	}
	sampler->handler(sampler->data, record);
}

static bool has_outgrown_its_period(const struct feed *feed)
{
	int64_t cost_ns = slow_cost_ns(feed), planned_ns = feed->planned_cost_ns;
	bool is_slowed = feed->period_ns == PERIOD_PER_SLOW_READ * planned_ns;
	if (cost_ns > 2 * planned_ns)
		return !runs_alone(feed) || PERIOD_PER_SLOW_READ * cost_ns > feed->period_ns;
	return is_slowed && atomic_load(&feed->cost_ns) < planned_ns / 2;
}

static void watch_over(struct sampler *sampler, struct feed *feed)
{
	int64_t now_ns = clock_now_ns();
	int64_t stall_ns = atomic_load(&feed->is_opening) ? 5 * FEED_STALL_NS : FEED_STALL_NS;
	int64_t since_ns = atomic_load(&feed->busy_since_ns);
	int64_t busy_ns = since_ns ? now_ns - since_ns : 0;

	if (busy_ns > HUNG_READ_NS && !runs_alone(feed))
		feed->has_hung = sampler->needs_new_lanes = true;
	if (busy_ns > stall_ns) {
		struct record stalled = {
			.feed = feed,
			.time_ns = now_ns,
			.period_ns = feed->period_ns,
			.state = RECORD_STALLED,
			.plan = feed->plan,
		};
		sampler->handler(sampler->data, &stalled);
	}
	sampler->needs_new_lanes |= has_outgrown_its_period(feed);
}

void sampler_drain(struct sampler *sampler)
{
	struct lane **lanes = sampler->lanes.data;
	size_t kept = 0;
	for (size_t i = 0; i < array_count(&sampler->lanes, struct lane *); i++) {
		bool has_ended = lane_has_ended(lanes[i]);
		lane_drain(lanes[i], pass_on, sampler);
		if (has_ended)
			lane_destroy(lanes[i]);
		else
			lanes[kept++] = lanes[i];
	}
	sampler->lanes.size = kept * sizeof(struct lane *);

	array_for_each(struct feed *, feed, &sampler->feeds)
		watch_over(sampler, *feed);
	if (sampler->needs_new_lanes)
		replace_lanes(sampler, false);
}

bool sampler_is_settled(const struct sampler *sampler)
{
	array_for_each(struct lane *, lane, &sampler->lanes) {
		if (lane_is_ending(*lane))
			return false;
	}
	return true;
}

void sampler_finish(struct sampler *sampler)
{
	sampler_plan(sampler, &(struct array){ 0 }, false);
	for (sampler_drain(sampler); !sampler_is_settled(sampler); sampler_drain(sampler))
		nanosleep(&(struct timespec){ .tv_nsec = NS_PER_MS }, NULL);
	array_finish(&sampler->lanes);
}
