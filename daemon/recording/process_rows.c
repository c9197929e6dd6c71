#include "daemon/recording/process_rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/recording/meter.h"
#include "daemon/recording/track_writer.h"
#include "probes/gpu.h"

struct row {
	struct encoder_process *process;
	struct meter meter;
	size_t count;
	struct track_writer writers[]; /* one for each choice */
};

bool process_has_exited(int32_t pid)
{
	char status[512];
	if (root_read(status, sizeof(status), "/proc/%d/stat", pid) < 0)
		return !root_exists("/proc/%d", pid);
	const char *name_end = strrchr(status, ')');
	return name_end && name_end[1] && (name_end[2] == 'Z' || name_end[2] == 'X');
}

static struct row *get_row(struct process_rows *rows, const struct sample_row *read,
			   int64_t time_ns)
{
	array_for_each(struct row *, row, &rows->rows) {
		if ((*row)->process->pid == read->pid)
			return *row;
	}

	size_t count = array_count(&rows->choices, struct counter_choice);
	struct row *row = xcalloc(1, sizeof(*row) + count * sizeof(struct track_writer));
	row->process = encoder_use_process(rows->encoder, time_ns, read->pid, read->name);
	meter_init(&row->meter, &rows->choices);
	array_for_each(const struct counter_choice, choice, &rows->choices) {
		const struct source *source = choice->source;
		struct trace_track *track = encoder_counter_track(
			rows->encoder, row->process, source->gpu->id, &choice->counter->spec);
		track_writer_init(&row->writers[row->count++], track, source->reports_changes);
	}
	array_add_pointer(&rows->rows, row);
	return row;
}

static void remove_row(struct process_rows *rows, struct row *row, int64_t time_ns, bool is_gone)
{
	bool has_exited = is_gone && process_has_exited(row->process->pid);
	for (size_t i = 0; i < row->count; i++) {
		struct track_writer *writer = &row->writers[i];
		if (writer->track->kind == TRACE_TRACK_COUNTER && is_gone)
			track_writer_put(writer, rows->encoder, row->meter.time_ns, NAN);
		else if (is_gone && !has_exited)
			track_writer_put(writer, rows->encoder, time_ns, 0);
		track_writer_lose(writer);
	}
	encoder_leave_process(rows->encoder, time_ns, row->process, has_exited);
	array_remove_pointer(&rows->rows, row);
	meter_finish(&row->meter);
	free(row);
}

static void add_reading(struct process_rows *rows, const struct sample_row *read, int64_t time_ns,
			bool restarts)
{
	struct row *row = get_row(rows, read, time_ns);
	encoder_rename_process(rows->encoder, time_ns, row->process, read->name);
	int64_t previous_ns = row->meter.time_ns;
	if (restarts)
		meter_restart(&row->meter);
	meter_advance(&row->meter, read->values, time_ns);

	struct track_writer *writer = row->writers;
	array_for_each(const struct counter_choice, choice, &rows->choices) {
		double value = meter_evaluate(&row->meter, choice->counter);
		/* A source of changes has no other way to say that a process has let go. */
		if (choice->source->reports_changes && value == 0) {
			remove_row(rows, row, time_ns, true);
			return;
		}
		bool covers_the_past = previous_ns && choice_has_totals(choice);
		track_writer_put(writer++, rows->encoder, covers_the_past ? previous_ns : time_ns,
				 value);
	}
}

static void remove_rows_not_read_at(struct process_rows *rows, int64_t read_ns, int64_t time_ns,
				    bool are_gone)
{
	struct row **all = rows->rows.data;
	for (size_t i = array_count(&rows->rows, struct row *); i > 0; i--) {
		if (all[i - 1]->meter.time_ns != read_ns)
			remove_row(rows, all[i - 1], time_ns, are_gone);
	}
}

void process_rows_add_record(struct process_rows *rows, const struct sampler_record *record,
			     bool restarts)
{
	const struct counter_choice *first = rows->choices.data;
	if (!first)
		return;
	for (size_t i = 0; i < record->row_count; i++) {
		if (record_row(record, i)->pid > 0)
			add_reading(rows, record_row(record, i), record->time_ns, restarts);
	}
	if (!first->source->reports_changes)
		remove_rows_not_read_at(rows, record->time_ns, record->time_ns, true);
}

void process_rows_interrupt(struct process_rows *rows, int64_t time_ns)
{
	array_for_each(struct row *, item, &rows->rows) {
		struct row *row = *item;
		meter_restart(&row->meter);
		for (size_t i = 0; i < row->count; i++) {
			track_writer_lose(&row->writers[i]);
			if (row->writers[i].track->kind == TRACE_TRACK_COUNTER)
				track_writer_put(&row->writers[i], rows->encoder, time_ns, NAN);
		}
	}
}

void process_rows_finish(struct process_rows *rows, int64_t time_ns, bool are_gone)
{
	remove_rows_not_read_at(rows, -1, time_ns, are_gone);
	array_finish(&rows->rows);
	array_finish(&rows->choices);
}
