#include "daemon/recording/pacer.h"

#include "base/util.h"

void pacer_finish(struct pacer *pacer)
{
	array_finish(&pacer->skipped);
}

/* A pause loses nothing, since the totals run on, and may come and go many times a second. */
static bool is_interruption(enum record_state state)
{
	return state != RECORD_READ && state != RECORD_PAUSED;
}

static bool is_due(const struct pacer *pacer, const struct sampler_record *record, int64_t stop_ns)
{
	enum record_state state = record->state;
	if (state == RECORD_READ && (!pacer->has_read || record->bounds_loss))
		return true;
	if (state != pacer->state && (is_interruption(state) || is_interruption(pacer->state)))
		return true;

	bool is_last = stop_ns && record->time_ns >= stop_ns;
	if (record->is_extra && !is_last && pacer->last_ns)
		return false;
	int64_t period_ns = MAX(pacer->period_ns, record->period_ns);
	if (state == RECORD_READ &&
	    record->time_ns - pacer->last_ns < shortest_interval_ns(period_ns, is_last))
		return false;
	return is_last || record->period_ns >= pacer->period_ns ||
	       record->time_ns >= pacer->next_due_ns - record->period_ns / 2;
}

const struct sampler_record *pacer_take_skipped(struct pacer *pacer)
{
	const struct sampler_record *skipped = pacer->skipped.size ? pacer->skipped.data : NULL;
	pacer->skipped.size = 0;
	return skipped;
}

const struct sampler_record *pacer_take_latest(struct pacer *pacer)
{
	const struct sampler_record *skipped = pacer_take_skipped(pacer);
	int64_t shortest_ns = shortest_interval_ns(pacer->period_ns, true);
	return skipped && skipped->time_ns - pacer->last_ns >= shortest_ns ? skipped : NULL;
}

size_t pacer_take(struct pacer *pacer, const struct sampler_record *record, int64_t stop_ns,
		  const struct sampler_record *taken[2])
{
	if (record->time_ns <= pacer->last_ns)
		return 0;
	if (!is_due(pacer, record, stop_ns)) {
		if (record->state == RECORD_READ) {
			pacer->skipped.size = 0;
			array_append(&pacer->skipped, record,
				     record_size(record->value_count, record->row_count));
		}
		return 0;
	}

	size_t count = 0;
	const struct sampler_record *skipped = pacer_take_latest(pacer);
	if (skipped && (record->state != RECORD_READ || record->bounds_loss) &&
	    skipped->time_ns < record->time_ns)
		taken[count++] = skipped;
	taken[count++] = record;

	int64_t late_ns = record->time_ns - pacer->next_due_ns;
	bool is_on_schedule = late_ns >= -pacer->period_ns / 2 && late_ns < pacer->period_ns / 2;
	pacer->next_due_ns =
		(is_on_schedule ? pacer->next_due_ns : record->time_ns) + pacer->period_ns;
	pacer->last_ns = record->time_ns;
	pacer->state = record->state;
	pacer->has_read |= record->state == RECORD_READ;
	return count;
}
