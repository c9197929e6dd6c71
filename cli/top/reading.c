#include "cli/top/reading.h"

#include <stdlib.h>
#include <string.h>

#include "cli/verb.h"

const Gputap__LiveCounter *reading_find(Gputap__LiveCounter *const *counters, size_t count,
					enum role role)
{
	for (size_t i = 0; i < count; i++) {
		if (strcmp(counters[i]->key, roles[role].key) == 0)
			return counters[i];
	}
	return NULL;
}

const char *reading_process_name(const Gputap__LiveProcess *process)
{
	return process->name[0] == '/' ? path_name(process->name) : process->name;
}

/* Larger values come first, and unknown ones last. */
static int compare_values(double left, double right)
{
	left = isnan(left) ? -1 : left;
	right = isnan(right) ? -1 : right;
	return (left < right) - (left > right);
}

static int compare_memory(const void *left, const void *right)
{
	const struct top_row *a = left, *b = right;
	int order = compare_values(a->memory, b->memory);
	order = order ? order : compare_values(b->process->pid, a->process->pid);
	return order || !a->use || !b->use ? order : compare_values(b->use->gpu, a->use->gpu);
}

/* An app that draws goes above idle processes even where the driver tells no share. */
static int compare_load(const void *left, const void *right)
{
	const struct top_row *a = left, *b = right;
	int order = compare_values(fmax(a->busy, 0), fmax(b->busy, 0));
	if (!order)
		order = (reading_frame_rate(b->process) > 0) - (reading_frame_rate(a->process) > 0);
	return order ? order : compare_memory(a, b);
}

static double use_value(const Gputap__LiveUse *use, enum role role)
{
	return reading_value(reading_find(use->counters, use->n_counters, role));
}

void reading_list_rows(const Gputap__Reading *reading, bool by_memory, struct array *rows)
{
	for (size_t i = 0; i < reading->n_processes; i++) {
		const Gputap__LiveProcess *process = reading->processes[i];
		size_t size_before = rows->size;
		for (size_t j = 0; j < process->n_uses; j++) {
			const Gputap__LiveUse *use = process->uses[j];
			struct top_row row = { process, use, use_value(use, ROLE_BUSY),
					       use_value(use, ROLE_MEMORY) };
			if (use->has_gpu)
				array_append(rows, &row, sizeof(row));
		}
		if (rows->size == size_before && process->frames)
			array_append(rows, &(struct top_row){ process, NULL, NAN, NAN },
				     sizeof(struct top_row));
	}
	if (rows->size)
		qsort(rows->data, array_count(rows, struct top_row), sizeof(struct top_row),
		      by_memory ? compare_memory : compare_load);
}
