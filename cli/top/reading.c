#include "cli/top/reading.h"

#include <stdlib.h>
#include <string.h>

const Gputap__LiveCounter *reading_find(Gputap__LiveCounter *const *counters, size_t count,
					enum role role)
{
	for (size_t i = 0; i < count; i++) {
		if (strcmp(counters[i]->key, roles[role].key) == 0)
			return counters[i];
	}
	return NULL;
}

static double rate_of(const struct top_row *row)
{
	return row->process->frames ? row->process->frames->per_second : NAN;
}

/* Larger values come first, and unknown ones last. */
static int compare_values(double left, double right)
{
	left = isnan(left) ? -1 : left;
	right = isnan(right) ? -1 : right;
	return (left < right) - (left > right);
}

/* An app that draws goes above idle processes even where the driver tells no share. */
static int compare_rows(const void *left, const void *right)
{
	const struct top_row *a = left, *b = right;
	int order = compare_values(fmax(a->busy, 0), fmax(b->busy, 0));
	order = order ? order : (rate_of(b) > 0) - (rate_of(a) > 0);
	order = order ? order : compare_values(a->memory, b->memory);
	order = order ? order : compare_values(b->process->pid, a->process->pid);
	return order || !a->use || !b->use ? order : compare_values(b->use->gpu, a->use->gpu);
}

void reading_list_rows(const Gputap__Reading *reading, struct array *rows)
{
	for (size_t i = 0; i < reading->n_processes; i++) {
		const Gputap__LiveProcess *process = reading->processes[i];
		size_t size_before = rows->size;
		for (size_t j = 0; j < process->n_uses; j++) {
			const Gputap__LiveUse *use = process->uses[j];
			struct top_row row = { process, use,
					       reading_value(reading_find(
						       use->counters, use->n_counters, ROLE_BUSY)),
					       reading_value(reading_find(use->counters,
									  use->n_counters,
									  ROLE_MEMORY)) };
			if (use->has_gpu)
				array_append(rows, &row, sizeof(row));
		}
		if (rows->size == size_before && process->frames)
			array_append(rows, &(struct top_row){ process, NULL, NAN, NAN },
				     sizeof(struct top_row));
	}
	if (rows->size)
		qsort(rows->data, array_count(rows, struct top_row), sizeof(struct top_row),
		      compare_rows);
}
