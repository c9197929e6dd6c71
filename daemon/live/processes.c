#include "daemon/live/processes.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "daemon/live/counters.h"
#include "daemon/live/frames.h"
#include "probes/linux/process.h"
#include "probes/linux/process_owner.h"
#include "protos/optional.h"

#define SYSTEM_ID (-1)

/* A process's counters on one GPU, or on the system. */
struct live_use {
	int64_t gpu_id;
	unsigned row_count;    /* of the sources that list the process */
	struct array counters; /* struct live_counter * */
};

struct live_process {
	int32_t pid;
	char name[PROCESS_NAME_MAX + 1]; /* as the process gave it */
	struct process_owner owner;
	struct array uses; /* struct live_use */
	struct live_frames frames;
	bool is_in_gap; /* its source was not read, and so cannot tell that it has gone */
};

static bool is_before(const void *item, const void *pid)
{
	return (*(struct live_process *const *)item)->pid < *(const int32_t *)pid;
}

/* Returns NULL if it is not there. Sets where it is in the list, or belongs. */
static struct live_process *find_process(const struct live_processes *processes, int32_t pid,
					 size_t *place)
{
	struct live_process *const *all = processes->list.data;
	*place = array_find_place(&processes->list, sizeof(void *), &pid, is_before);
	bool is_there = *place < array_count(&processes->list, void *) && all[*place]->pid == pid;
	return is_there ? all[*place] : NULL;
}

static struct live_process *get_process(struct live_processes *processes, int32_t pid)
{
	size_t place;
	struct live_process *process = find_process(processes, pid, &place);
	if (!process) {
		process = xcalloc(1, sizeof(*process));
		process->pid = pid;
		*(void **)array_insert(&processes->list, place, sizeof(void *)) = process;
	}
	return process;
}

/* The owner is read again with each new name, since that follows an exec or a reused pid. */
static void set_name(struct live_process *process, const char *name)
{
	if (!name || !name[0] || strncmp(process->name, name, PROCESS_NAME_MAX) == 0)
		return;
	format_into(process->name, sizeof(process->name), "%s", name);
	if (strcmp(name, OUTSIDE_NAME) != 0)
		process_owner_read(&process->owner, process->pid);
}

static void remove_if_unused(struct live_processes *processes, struct live_process *process)
{
	if (process->uses.size || process->frames.count)
		return;
	array_remove_pointer(&processes->list, process);
	array_finish(&process->uses);
	free(process);
}

void live_processes_finish(struct live_processes *processes)
{
	array_for_each(struct live_process *, process, &processes->list) {
		array_for_each(struct live_use, use, &(*process)->uses)
			live_counters_finish(&use->counters);
		array_finish(&(*process)->uses);
		free(*process);
	}
	array_finish(&processes->list);
}

static struct live_use *get_use(struct live_process *process, const struct consumer_row *row)
{
	const struct gpu *gpu = ((const struct counter_choice *)row->choices->data)->source->gpu;
	int64_t gpu_id = gpu ? (int64_t)gpu->id : SYSTEM_ID;
	array_for_each(struct live_use, use, &process->uses) {
		if (use->gpu_id == gpu_id)
			return use;
	}
	struct live_use *use = array_add(&process->uses, sizeof(*use));
	use->gpu_id = gpu_id;
	return use;
}

void live_processes_take_row(struct live_processes *processes, struct consumer_row *row)
{
	struct live_process *process = row->data ? row->data : get_process(processes, row->pid);
	struct live_use *use = get_use(process, row);
	use->row_count += !row->data;
	row->data = process;
	process->is_in_gap = !row->values;
	if (row->values)
		set_name(process, row->name);

	const struct consumer_tick tick = { .time_ns = row->time_ns,
					    .is_reading = row->values != NULL };
	size_t index = 0;
	array_for_each(const struct counter_choice, choice, row->choices) {
		struct live_counter *counter = live_counters_get(&use->counters, choice);
		if (row->values)
			live_counter_take(counter, choice, &tick, row->values[index++]);
		else
			live_counter_lose(counter, choice);
	}
}

void live_processes_end_row(struct live_processes *processes, struct consumer_row *row)
{
	struct live_process *process = row->data;
	struct live_use *use = get_use(process, row);
	array_for_each(const struct counter_choice, choice, row->choices)
		live_counter_lose(live_counters_get(&use->counters, choice), choice);
	if (--use->row_count > 0)
		return;
	live_counters_finish(&use->counters);
	array_remove(&process->uses, use, sizeof(*use));
	remove_if_unused(processes, process);
}

void live_processes_take_frame(struct live_processes *processes, const struct frame *frame)
{
	if (frame->kind != FRAME_KIND_FRAME || frame->is_secondary)
		return;
	struct live_process *process = get_process(processes, frame->pid);
	if (!process->name[0])
		set_name(process, frame->process_name);
	live_frames_add(&process->frames, frame);
}

void live_processes_end_frames(struct live_processes *processes, int32_t pid)
{
	struct live_process *process = find_process(processes, pid, &(size_t){ 0 });
	if (!process)
		return;
	live_frames_interrupt(&process->frames);
	processes->past_frames += process->frames.count;
	processes->past_hitches += process->frames.hitches;
	process->frames = (struct live_frames){ 0 };
	remove_if_unused(processes, process);
}

static Gputap__LiveProcess *read_process(struct live_process *process, struct pool *pool,
					 int64_t now_ns)
{
	Gputap__LiveProcess *message = pool_alloc(pool, 1, sizeof(*message));
	gputap__live_process__init(message);
	message->pid = process->pid;
	message->name = memcpy(pool_alloc(pool, 1, sizeof(process->name)), process->name,
			       sizeof(process->name));
	text_make_utf8(message->name);
	message->user = process->owner.user[0] ? process->owner.user : NULL;
	message->cgroup = process->owner.cgroup[0] ? process->owner.cgroup : NULL;

	struct array uses = { 0 };
	array_for_each(const struct live_use, from, &process->uses) {
		Gputap__LiveUse *use = pool_alloc(pool, 1, sizeof(*use));
		gputap__live_use__init(use);
		if (from->gpu_id != SYSTEM_ID)
			SET_OPTIONAL(use, gpu, (uint32_t)from->gpu_id);
		use->counters = live_counters_describe(&from->counters, pool, &use->n_counters);
		array_add_pointer(&uses, use);
	}
	message->uses = pool_adopt_pointers(pool, &uses, &message->n_uses);
	if (process->frames.count) {
		message->frames = pool_alloc(pool, 1, sizeof(*message->frames));
		*message->frames = live_frames_read(&process->frames, now_ns);
	}
	return message;
}

void live_processes_read(struct live_processes *processes, Gputap__Reading *reading,
			 struct pool *pool)
{
	int64_t now_ns = clock_now_ns();
	struct array list = { 0 };
	reading->frames = processes->past_frames;
	reading->hitches = processes->past_hitches;
	array_for_each(struct live_process *, process, &processes->list) {
		if (!(*process)->is_in_gap || !process_has_exited((*process)->pid))
			array_add_pointer(&list, read_process(*process, pool, now_ns));
		reading->frames += (*process)->frames.count;
		reading->hitches += (*process)->frames.hitches;
	}
	reading->processes = pool_adopt_pointers(pool, &list, &reading->n_processes);
}
