#include "daemon/encoder/source_tracks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/encoder/runs.h"
#include "daemon/encoder/track_writer.h"

struct counter_output {
	uint32_t id;
	bool has_totals;
	struct track_writer writer; /* without a track, unless the counter has one of its own */
};

struct source_tracks {
	struct encoder *encoder;
	const struct source *source;
	struct trace_track *gaps;
	bool writes_runs;
	struct value_runs runs;
	struct counter_value *samples; /* those of the latest tick */
	size_t sample_count;
	bool has_only_one_reading;
	size_t count;
	struct counter_output outputs[];
};

bool choice_has_own_track(const struct counter_choice *choice)
{
	enum role role = choice->counter->role;
	return !choice->id || role == ROLE_FREQUENCY || role == ROLE_MEMORY;
}

static struct trace_track *gap_track(struct encoder *encoder, const struct source *source)
{
	unsigned namesakes = 0;
	array_for_each(struct source *, other, source->siblings) {
		if (*other == source)
			break;
		namesakes += strcmp((*other)->name, source->name) == 0;
	}
	char owner[16] = "System", name[96];
	if (source->gpu)
		format_into(owner, sizeof(owner), "GPU %u", source->gpu->id);
	format_into(name, sizeof(name), namesakes ? "%s gaps: %s %u" : "%s gaps: %s", owner,
		    source->name, namesakes + 1);
	return encoder_slice_track(encoder, encoder->system, source->gpu ? source->gpu->id : NO_GPU,
				   name);
}

struct source_tracks *source_tracks_create(struct encoder *encoder,
					   const struct consumer_source *source,
					   bool uses_own_tracks)
{
	size_t count = array_count(&source->choices, struct counter_choice);
	struct source_tracks *self = xcalloc(1, sizeof(*self) + count * sizeof(*self->outputs));
	self->encoder = encoder;
	self->source = source->source;
	self->gaps = gap_track(encoder, source->source);
	self->writes_runs = uses_own_tracks;
	self->samples = xcalloc(count, sizeof(*self->samples));

	struct array ids = { 0 };
	array_for_each(const struct counter_choice, choice, &source->choices) {
		struct counter_output *output = &self->outputs[self->count++];
		output->id = choice->id;
		output->has_totals = choice_has_totals(choice);
		if (uses_own_tracks && choice_has_own_track(choice))
			track_writer_init(
				&output->writer,
				encoder_counter_track(encoder, encoder->system, 0, choice),
				choice->source->reports_changes);
		else
			array_append(&ids, &choice->id, sizeof(choice->id));
	}
	runs_init(&self->runs, ids.data, array_count(&ids, uint32_t));
	array_add_pointer(&encoder->runs, &self->runs);
	array_finish(&ids);
	return self;
}

/* A track's value holds from its time on, so one that is about an interval goes at the start. */
static void put_on_track(struct encoder *encoder, struct track_writer *writer, bool has_totals,
			 int64_t previous_ns, int64_t time_ns, double value)
{
	bool covers_the_past =
		has_totals && previous_ns && writer->track->kind == TRACE_TRACK_COUNTER;
	track_writer_put(writer, encoder, covers_the_past ? previous_ns : time_ns, value);
}

static void set_gap(struct source_tracks *self, const struct consumer_tick *tick)
{
	struct gap_slice gap = { .source = self->source->name };
	for (size_t i = 0; tick->gap_reason && i < self->count; i++) {
		const struct track_writer *writer = &self->outputs[i].writer;
		if (!writer->track || !isnan(tick->values[i]) || writer->track->is_followed ||
		    writer->reports_changes || (tick->totals_run_on && self->outputs[i].has_totals))
			continue;
		gap.frequency |= writer->track->kind == TRACE_TRACK_FREQUENCY;
		gap.memory |= writer->track->kind == TRACE_TRACK_MEMORY;
	}
	if (tick->gap_reason)
		memcpy(gap.reason, tick->gap_reason,
		       strnlen(tick->gap_reason, sizeof(gap.reason) - 1));

	/* Frequency and memory stay unknown until the moment that they are read again. */
	const struct gap_slice *open = &self->gaps->gap;
	bool ends_now = !tick->gap_reason && (open->frequency || open->memory);
	encoder_set_gap(self->encoder, self->gaps,
			tick->previous_ns && !ends_now ? tick->previous_ns : tick->time_ns, &gap);
}

const struct counter_value *source_tracks_add(struct source_tracks *self,
					      const struct consumer_tick *tick, size_t *count)
{
	/* The first value after a GPU's return would seem to cover the time that it was away. */
	bool is_in_gap = self->gaps->gap.reason[0];
	bool follows_removal = tick->is_reading && !tick->previous_ns && is_in_gap;
	struct counter_value *sample = self->samples;
	for (size_t i = 0; i < self->count; i++) {
		struct counter_output *output = &self->outputs[i];
		if (output->writer.track && !tick->is_reading)
			track_writer_lose(&output->writer);
		if (tick->totals_run_on && output->has_totals)
			continue;
		if (output->writer.track)
			put_on_track(self->encoder, &output->writer, output->has_totals,
				     tick->previous_ns, tick->time_ns, tick->values[i]);
		else
			*sample++ = (struct counter_value){
				.id = output->id, .value = follows_removal ? NAN : tick->values[i]
			};
	}
	*count = self->sample_count = (size_t)(sample - self->samples);
	self->has_only_one_reading = tick->is_reading && !tick->previous_ns && !follows_removal;
	if (self->writes_runs)
		runs_add(&self->runs, &self->encoder->out, tick->time_ns, self->samples, *count);
	if (tick->gap_reason || is_in_gap)
		set_gap(self, tick);
	return self->samples;
}

void source_tracks_destroy(struct source_tracks *self, int64_t time_ns)
{
	struct encoder *encoder = self->encoder;
	/* A first value covers no time, so a very short recording would have nothing to show. */
	if (self->writes_runs && self->has_only_one_reading)
		runs_add(&self->runs, &encoder->out, time_ns, self->samples, self->sample_count);
	runs_close(&self->runs, &encoder->out);
	array_remove_pointer(&encoder->runs, &self->runs);
	runs_finish(&self->runs);
	free(self->samples);
	free(self);
}

struct row_tracks {
	struct encoder_process *process;
	size_t count;
	struct counter_output outputs[];
};

static struct row_tracks *row_tracks_create(struct encoder *encoder, const struct consumer_row *row)
{
	size_t count = array_count(row->choices, struct counter_choice);
	struct row_tracks *self = xcalloc(1, sizeof(*self) + count * sizeof(*self->outputs));
	self->process = encoder_use_process(encoder, row->time_ns, row->pid, row->name);
	array_for_each(const struct counter_choice, choice, row->choices) {
		struct counter_output *output = &self->outputs[self->count++];
		output->has_totals = choice_has_totals(choice);
		track_writer_init(&output->writer,
				  encoder_counter_track(encoder, self->process, row->tid, choice),
				  choice->source->reports_changes);
	}
	return self;
}

void encoder_add_row(struct encoder *encoder, struct consumer_row *row)
{
	if (!row->data)
		row->data = row_tracks_create(encoder, row);
	struct row_tracks *self = row->data;
	if (row->values)
		encoder_rename_process(encoder, row->time_ns, self->process, row->name);
	for (size_t i = 0; i < self->count; i++) {
		struct track_writer *writer = &self->outputs[i].writer;
		if (!row->values) {
			track_writer_lose(writer);
			if (writer->track->kind == TRACE_TRACK_COUNTER)
				track_writer_put(writer, encoder, row->time_ns, NAN);
			continue;
		}
		if (row->tid)
			encoder_name_thread(encoder, writer->track, row->thread_name);
		put_on_track(encoder, writer, self->outputs[i].has_totals, row->previous_ns,
			     row->time_ns, row->values[i]);
	}
}

void encoder_end_row(struct encoder *encoder, struct consumer_row *row, int64_t time_ns,
		     enum row_end end)
{
	struct row_tracks *self = row->data;
	for (size_t i = 0; i < self->count; i++) {
		struct track_writer *writer = &self->outputs[i].writer;
		if (end != ROW_STAYS && writer->track->kind == TRACE_TRACK_COUNTER)
			track_writer_put(writer, encoder, row->time_ns, NAN);
		else if (end == ROW_LET_GO)
			track_writer_put(writer, encoder, time_ns, 0);
		track_writer_lose(writer);
		if (row->tid)
			encoder_forget_track(writer->track);
	}
	encoder_leave_process(encoder, time_ns, self->process, end == ROW_EXITED);
	free(self);
}
