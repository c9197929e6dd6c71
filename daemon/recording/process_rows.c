#include "daemon/recording/process_rows.h"

#include <math.h>
#include <stdlib.h>

#include "daemon/recording/meter.h"
#include "probes/linux/process.h"

struct metered_row {
	struct consumer_row out;
	struct meter meter;
	double values[]; /* one for each choice */
};

static bool is_reading_of(const struct sample_row *read, const struct metered_row *row)
{
	return read->pid == row->out.pid && read->tid == row->out.tid;
}

static struct metered_row *get_row(struct process_rows *rows, const struct sample_row *read)
{
	array_for_each(struct metered_row *, row, &rows->rows) {
		if (is_reading_of(read, *row))
			return *row;
	}

	size_t count = array_count(&rows->choices, struct counter_choice);
	struct metered_row *row = xcalloc(1, sizeof(*row) + count * sizeof(double));
	row->out = (struct consumer_row){ &rows->choices, .pid = read->pid, .tid = read->tid };
	meter_init(&row->meter, &rows->choices);
	array_add_pointer(&rows->rows, row);
	processes_note_row(rows->processes, read->pid);
	return row;
}

static void remove_row(struct process_rows *rows, struct metered_row *row, int64_t time_ns,
		       bool is_gone)
{
	enum row_end end = ROW_STAYS;
	if (is_gone)
		end = process_has_exited(row->out.pid) ? ROW_EXITED : ROW_LET_GO;
	row->out.time_ns = row->meter.time_ns;
	rows->consumer->ops->end_row(rows->consumer, &row->out, time_ns, end);
	array_remove_pointer(&rows->rows, row);
	meter_finish(&row->meter);
	free(row);
}

static void add_reading(struct process_rows *rows, const struct sample_row *read, int64_t time_ns,
			bool restarts)
{
	struct metered_row *row = get_row(rows, read);
	row->out.name = read->name;
	row->out.thread_name = read->thread_name;
	row->out.previous_ns = row->meter.time_ns;
	row->out.time_ns = time_ns;
	row->out.values = row->values;
	if (restarts)
		meter_restart(&row->meter);
	meter_advance(&row->meter, read->values, time_ns);
	meter_evaluate(&row->meter, &rows->choices, row->values);

	bool has_let_go = false;
	double *value = row->values;
	array_for_each(const struct counter_choice, choice, &rows->choices) {
		/* A source of changes has no other way to say that a process has let go. */
		if (choice->source->reports_changes && *value == 0) {
			has_let_go = true;
			*value = NAN;
		}
		value++;
	}
	rows->consumer->ops->take_row(rows->consumer, &row->out);
	if (has_let_go)
		remove_row(rows, row, time_ns, true);
}

static void remove_rows_not_read_at(struct process_rows *rows, int64_t read_ns, int64_t time_ns,
				    bool are_gone)
{
	struct metered_row **all = rows->rows.data;
	for (size_t i = array_count(&rows->rows, struct metered_row *); i > 0; i--) {
		if (all[i - 1]->meter.time_ns != read_ns)
			remove_row(rows, all[i - 1], time_ns, are_gone);
	}
}

void process_rows_add_record(struct process_rows *rows, const struct sampler_record *record,
			     bool restarts)
{
	const struct counter_choice *first = rows->choices.data;
	if (!first || !record->lists_rows)
		return;
	for (size_t i = 0; i < record->row_count; i++) {
		const struct sample_row *read = record_row(record, i);
		if (read->pid > 0 && (read->tid != 0) == rows->are_threads)
			add_reading(rows, read, record->time_ns, restarts);
	}
	if (!first->source->reports_changes)
		remove_rows_not_read_at(rows, record->time_ns, record->time_ns, true);
}

static const union reading *find_reading(const struct sampler_record *record,
					 const struct metered_row *row)
{
	for (size_t i = 0; record && i < record->row_count; i++) {
		if (is_reading_of(record_row(record, i), row))
			return record_row(record, i)->values;
	}
	return NULL;
}

void process_rows_rejoin(struct process_rows *rows, const struct sampler_record *before,
			 const struct sampler_record *after)
{
	array_for_each(struct metered_row *, row, &rows->rows) {
		const union reading *readings = find_reading(before, *row);
		if (readings)
			meter_bank(&(*row)->meter, readings, before->time_ns);
		readings = find_reading(after, *row);
		if (readings)
			meter_rebase(&(*row)->meter, readings, after->time_ns);
		else
			meter_restart(&(*row)->meter);
	}
}

void process_rows_interrupt(struct process_rows *rows, int64_t time_ns)
{
	array_for_each(struct metered_row *, row, &rows->rows) {
		meter_restart(&(*row)->meter);
		(*row)->out.time_ns = time_ns;
		(*row)->out.values = NULL;
		rows->consumer->ops->take_row(rows->consumer, &(*row)->out);
	}
}

void process_rows_finish(struct process_rows *rows, int64_t time_ns, bool are_gone)
{
	remove_rows_not_read_at(rows, -1, time_ns, are_gone);
	array_finish(&rows->rows);
	array_finish(&rows->choices);
}
