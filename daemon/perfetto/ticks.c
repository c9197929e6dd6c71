#include "daemon/perfetto/ticks.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/util.h"
#include "protos/vocabulary.h"

/* How long a tick waits to learn if a slow source's zero was a run's last. */
#define LONGEST_HOLD_NS (500 * NS_PER_MS)

/* One counter. */
struct counter_series {
	int64_t last_ns;
	bool is_in_run;      /* of zeros and gaps */
	bool owes_last_zero; /* at last_ns, unless the run goes on */
	bool is_in_gap;
	uint64_t tick_count; /* of the source, if this is its first counter */
};

struct source_sample {
	int64_t time_ns;
	uint64_t order;
	uint64_t tick_count;
	uint32_t source; /* the id of its first counter, or 0 */
	size_t first_value;
	size_t value_count;
};

struct merged_tick {
	const struct source_sample *first;
	const struct source_sample *end;
	const struct source_sample *quickest;
};

void ticks_finish(struct traced_ticks *ticks)
{
	array_finish(&ticks->series);
	array_finish(&ticks->samples);
	array_finish(&ticks->values);
	array_finish(&ticks->scratch);
}

static struct counter_series *get_series(struct traced_ticks *ticks, uint32_t id)
{
	size_t count = array_count(&ticks->series, struct counter_series);
	if (id >= count)
		array_add(&ticks->series, (id + 1 - count) * sizeof(struct counter_series));
	return (struct counter_series *)ticks->series.data + id;
}

static void add_sample(struct traced_ticks *ticks, struct source_sample sample,
		       const struct counter_value *values)
{
	sample.order = ticks->sample_count++;
	sample.first_value = array_count(&ticks->values, struct counter_value);
	array_append(&ticks->samples, &sample, sizeof(sample));
	array_append(&ticks->values, values, sample.value_count * sizeof(*values));
}

static void pay_last_zero(struct traced_ticks *ticks, uint32_t id, struct counter_series *series,
			  bool is_hidden)
{
	struct counter_value last = { id, is_hidden, series->is_in_gap ? GAP_AS_ZERO : 0 };
	if (series->owes_last_zero)
		add_sample(ticks,
			   (struct source_sample){ .time_ns = series->last_ns, .value_count = 1 },
			   &last);
	series->owes_last_zero = false;
}

static void end_run(struct traced_ticks *ticks, uint32_t id, struct counter_series *series)
{
	pay_last_zero(ticks, id, series, false);
	series->is_in_run = false;
}

void ticks_add(struct traced_ticks *ticks, int64_t time_ns, const struct counter_value *values,
	       size_t count)
{
	struct source_sample sample = { .time_ns = time_ns };
	if (count > 0) {
		sample.source = values[0].id;
		sample.tick_count = ++get_series(ticks, sample.source)->tick_count;
	}

	ticks->scratch.size = 0;
	struct counter_value *kept = array_add(&ticks->scratch, count * sizeof(*kept));
	for (const struct counter_value *next = values; next < values + count; next++) {
		struct counter_series *series = get_series(ticks, next->id);
		bool is_gap = isnan(next->value);
		if (!is_gap && next->value != 0) {
			if (series->is_in_run)
				end_run(ticks, next->id, series);
			kept[sample.value_count++] = *next;
		} else if (!series->is_in_run) {
			series->is_in_run = true;
			kept[sample.value_count++] =
				(struct counter_value){ next->id, false, is_gap ? GAP_AS_ZERO : 0 };
		} else {
			if (is_gap != series->is_in_gap)
				pay_last_zero(ticks, next->id, series, true);
			series->owes_last_zero = true;
		}
		series->is_in_gap = is_gap;
		series->last_ns = time_ns;
	}
	add_sample(ticks, sample, kept);
}

void ticks_end_runs(struct traced_ticks *ticks)
{
	for (uint32_t id = 0; id < array_count(&ticks->series, struct counter_series); id++)
		end_run(ticks, id, get_series(ticks, id));
}

static int compare_samples(const void *left, const void *right)
{
	const struct source_sample *a = left, *b = right;
	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

static bool has_source(const struct merged_tick *tick, uint32_t source)
{
	for (const struct source_sample *sample = tick->first; sample < tick->end; sample++) {
		if (source && sample->source == source)
			return true;
	}
	return false;
}

/*
 * A tick has the time of its quickest source, so that a slow one cannot make it irregular. It ends
 * half a period later, or when one of its sources comes again.
 */
static struct merged_tick find_tick(const struct traced_ticks *ticks,
				    const struct source_sample *first,
				    const struct source_sample *end)
{
	struct merged_tick tick = { first, first + 1, first };
	for (; tick.end < end && !has_source(&tick, tick.end->source) &&
	       tick.end->time_ns - tick.quickest->time_ns <= ticks->period_ns / 2;
	     tick.end++) {
		if (tick.end->tick_count > tick.quickest->tick_count)
			tick.quickest = tick.end;
	}
	return tick;
}

static void copy_values(const struct traced_ticks *ticks, const struct source_sample *sample,
			struct array *to)
{
	if (sample->value_count)
		array_append(to, (struct counter_value *)ticks->values.data + sample->first_value,
			     sample->value_count * sizeof(struct counter_value));
}

static void write_tick(struct traced_ticks *ticks, const struct merged_tick *tick,
		       struct packets *out)
{
	ticks->scratch.size = 0;
	for (const struct source_sample *sample = tick->first; sample < tick->end; sample++)
		copy_values(ticks, sample, &ticks->scratch);
	packets_add_counters(out, tick->quickest->time_ns, ticks->scratch.data,
			     array_count(&ticks->scratch, struct counter_value));
}

static void forget_samples(struct traced_ticks *ticks, size_t count)
{
	array_remove(&ticks->samples, ticks->samples.data, count * sizeof(struct source_sample));
	struct array kept = ticks->scratch;
	kept.size = 0;
	array_for_each(struct source_sample, sample, &ticks->samples) {
		size_t first_value = array_count(&kept, struct counter_value);
		copy_values(ticks, sample, &kept);
		sample->first_value = first_value;
	}
	ticks->scratch = ticks->values;
	ticks->values = kept;
}

static size_t write_before(struct traced_ticks *ticks, int64_t limit_ns, struct packets *out)
{
	struct source_sample *samples = ticks->samples.data;
	size_t count = array_count(&ticks->samples, struct source_sample), written = 0;
	if (count == 0)
		return 0;
	size_t size_before = out->bytes.size;
	qsort(samples, count, sizeof(*samples), compare_samples);
	while (written < count) {
		struct merged_tick tick = find_tick(ticks, samples + written, samples + count);
		if (tick.end[-1].time_ns >= limit_ns)
			break;
		write_tick(ticks, &tick, out);
		written = (size_t)(tick.end - samples);
	}
	forget_samples(ticks, written);
	return out->bytes.size - size_before;
}

/* A last zero that comes after its tick has gone gets a packet of its own. */
size_t ticks_write_settled(struct traced_ticks *ticks, struct packets *out)
{
	int64_t latest_ns = 0;
	array_for_each(const struct source_sample, sample, &ticks->samples)
		latest_ns = MAX(latest_ns, sample->time_ns);

	int64_t limit_ns = latest_ns - ticks->period_ns, earliest_ns = limit_ns - LONGEST_HOLD_NS;
	array_for_each(const struct counter_series, series, &ticks->series) {
		if (series->owes_last_zero && series->last_ns >= earliest_ns)
			limit_ns = MIN(limit_ns, series->last_ns);
	}
	return write_before(ticks, limit_ns, out);
}

size_t ticks_write_all(struct traced_ticks *ticks, struct packets *out)
{
	return write_before(ticks, INT64_MAX, out);
}
