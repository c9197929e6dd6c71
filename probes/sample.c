#include "probes/sample.h"

#include <string.h>

void sample_restart_input(struct sample *sample, unsigned index)
{
	if (!sample->has_restarted_inputs)
		memset(sample->restarted_inputs, 0, sizeof(sample->restarted_inputs));
	sample->has_restarted_inputs = true;
	sample->restarted_inputs[index / 8] |= (uint8_t)(1U << index % 8);
}

static struct sample_row *row_at(const struct sample *sample, size_t index)
{
	return (struct sample_row *)(sample->rows + index * sample_row_size(sample->value_count));
}

union reading *sample_find_process(const struct sample *sample, int32_t pid)
{
	for (size_t i = 0; i < sample->row_count; i++) {
		if (row_at(sample, i)->pid == pid && !row_at(sample, i)->tid)
			return row_at(sample, i)->values;
	}
	return NULL;
}

static void copy_name(char *to, const char *from, size_t max_length)
{
	size_t length = strnlen(from, max_length);
	memcpy(to, from, length);
	to[length] = '\0';
}

union reading *sample_add_thread(struct sample *sample, int32_t pid, const char *name, int32_t tid,
				 const char *thread_name)
{
	if (!sample->rows || sample->row_count == SAMPLE_MAX_PROCESSES)
		return NULL;

	struct sample_row *row = row_at(sample, sample->row_count++);
	row->pid = pid;
	row->tid = tid;
	copy_name(row->name, name, PROCESS_NAME_MAX);
	copy_name(row->thread_name, thread_name, THREAD_NAME_MAX);
	return memset(row->values, 0xff, sample->value_count * sizeof(union reading));
}

union reading *sample_add_process(struct sample *sample, int32_t pid, const char *name)
{
	return sample_add_thread(sample, pid, name, 0, "");
}
