#include "probes/sample.h"

#include <string.h>

static struct sample_row *row_at(const struct sample *sample, size_t index)
{
	return (struct sample_row *)(sample->rows + index * sample_row_size(sample->value_count));
}

union reading *sample_find_process(const struct sample *sample, int32_t pid)
{
	for (size_t i = 0; i < sample->row_count; i++) {
		if (row_at(sample, i)->pid == pid)
			return row_at(sample, i)->values;
	}
	return NULL;
}

union reading *sample_add_process(struct sample *sample, int32_t pid, const char *name)
{
	if (!sample->rows || sample->row_count == SAMPLE_MAX_PROCESSES)
		return NULL;

	struct sample_row *row = row_at(sample, sample->row_count++);
	row->pid = pid;
	size_t length = strnlen(name, PROCESS_NAME_MAX);
	memcpy(row->name, name, length);
	row->name[length] = '\0';
	return memset(row->values, 0xff, sample->value_count * sizeof(union reading));
}
