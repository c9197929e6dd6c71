#include "metrics/reader/gauges.h"

#include <stdlib.h>

/* Keeps a gauge's cursor apart from any that the trace declares. */
#define GAUGE_OWNER UINT64_MAX

struct gauge {
	struct gauge_spec spec;
	struct array inputs;         /* struct gauge_input * */
	struct track_cursor *cursor; /* from its first value */
};

void gauges_attach(struct reader *reader, const struct gauge_spec *spec, struct gauge_input *input)
{
	struct gauge *gauge =
		store_enter(reader->run, &reader->gauges, map_text_key(spec->name), sizeof(*gauge));
	if (array_count(&gauge->inputs, struct gauge_input *) == GAUGE_MAX_INPUTS)
		return;
	gauge->spec = *spec;
	gauge->spec.name = store_string(reader->run, spec->name);
	*input = (struct gauge_input){ gauge, NAN };
	array_add_pointer(&gauge->inputs, input);
}

void gauges_add(struct reader *reader, struct gauge_input *input, int64_t time_ns, double value,
		bool is_from_ftrace)
{
	if (reader->plan.only_finds_window)
		return;
	struct sorted_event *added = sorter_add(&reader->sorter, EVENT_GAUGE, time_ns);
	added->subject = input;
	added->value = value;
	added->is_from_ftrace = is_from_ftrace;
}

static double value_of(const struct gauge *gauge)
{
	double value = gauge->spec.is_sum ? 0 : NAN;
	array_for_each(struct gauge_input *const, input, &gauge->inputs)
		value = gauge->spec.is_sum ? value + (*input)->value : fmax(value, (*input)->value);
	return value;
}

void gauges_put(struct reader *reader, struct gauge_input *input, int64_t time_ns, double value)
{
	struct gauge *gauge = input->gauge;
	if (!gauge)
		return;
	input->value = value;
	value = value_of(gauge);
	const struct gauge_spec *spec = &gauge->spec;
	if (!gauge->cursor) {
		gauge->cursor = cursor_get(&reader->aggregator,
					   spec->is_of_gpu ? TRACK_COUNTER : TRACK_SYSTEM_COUNTER,
					   spec->is_of_gpu ? 0 : NO_GPU, GAUGE_OWNER, spec->name);
		gauge->cursor->looks_forward = gauge->cursor->is_derived = true;
		gauge->cursor->track->unit = spec->unit;
		gauge->cursor->track->description = spec->description;
	} else if (value == gauge->cursor->value && gauge->cursor->time_ns != NO_TIME &&
		   !gauge->cursor->is_stale) {
		return;
	}
	cursor_put(&reader->aggregator, gauge->cursor, time_ns, value);
}

static bool is_devices(const struct track_cursor *cursor)
{
	const struct track *track = cursor->track;
	return (track->kind == TRACK_COUNTER || track->kind == TRACK_SYSTEM_COUNTER) && !track->pid;
}

static bool is_given_first_hand(const struct aggregator *aggregator, const struct track *track)
{
	enum role role = role_of_name(track->name);
	array_for_each(struct map_entry *, entry, &aggregator->cursors.entries) {
		const struct track_cursor *other = (*entry)->value;
		if (other->is_derived || !other->has_values || !is_devices(other) ||
		    other->track->gpu_id != track->gpu_id)
			continue;
		if (strcmp(other->track->name, track->name) == 0 ||
		    (role != ROLE_NONE && role_of_vendor_name(other->track->name) == role))
			return true;
	}
	return false;
}

static void destroy_gauge(void *gauge)
{
	array_finish(&((struct gauge *)gauge)->inputs);
	free(gauge);
}

void gauges_finish(struct reader *reader)
{
	array_for_each(struct map_entry *, entry, &reader->aggregator.cursors.entries) {
		struct track_cursor *cursor = (*entry)->value;
		if (cursor->is_derived && is_devices(cursor) &&
		    is_given_first_hand(&reader->aggregator, cursor->track)) {
			cursor->has_values = false;
			cursor->time_ns = NO_TIME;
			cursor->track->held = TALLY_EMPTY;
		}
	}
	map_finish(&reader->gauges, destroy_gauge);
}
