#include "metrics/reader/sorter.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "metrics/reader/input.h"

#define RUN_EVENTS 32768
#define BATCH_EVENTS 128

/* A sorted stretch of the temporary file. */
struct sorted_run {
	off_t next, end;
	size_t index, count;
	struct sorted_event batch[BATCH_EVENTS];
};

void sorter_init(struct sorter *sorter)
{
	*sorter = (struct sorter){ .fd = -1 };
}

static void wait_for_spill(struct sorter *sorter)
{
	if (sorter->is_spilling)
		pthread_join(sorter->thread, NULL);
	sorter->is_spilling = false;
}

void sorter_finish(struct sorter *sorter)
{
	wait_for_spill(sorter);
	array_for_each(struct sorted_run *, run, &sorter->runs)
		free(*run);
	array_finish(&sorter->runs);
	array_finish(&sorter->events);
	array_finish(&sorter->full);
	array_finish(&sorter->spare);
	close_fd(&sorter->fd);
}

static const struct sorted_event *end_of_order(const struct sorted_event *event,
					       const struct sorted_event *end)
{
	while (event < end && ++event < end && event[-1].time_ns <= event->time_ns)
		;
	return event;
}

/* Merges the stretches that are in order, two by two. */
static void merge_pairs(const struct sorted_event *a, const struct sorted_event *end,
			struct sorted_event *out)
{
	while (a < end) {
		const struct sorted_event *a_end = end_of_order(a, end), *b = a_end;
		const struct sorted_event *b_end = end_of_order(b, end);
		while (a < a_end && b < b_end)
			*out++ = b->time_ns < a->time_ns ? *b++ : *a++;
		out = mempcpy(out, a, (size_t)(a_end - a) * sizeof(*a));
		out = mempcpy(out, b, (size_t)(b_end - b) * sizeof(*b));
		a = b_end;
	}
}

/* qsort is not stable, and gains nothing from the order that each CPU's events already have. */
static void sort_events(struct array *events, struct array *spare)
{
	const struct sorted_event *first = events->data;
	size_t count = array_count(events, *first);
	while (count > 0 && end_of_order(first, first + count) < first + count) {
		if (spare->size < events->size)
			array_add(spare, events->size - spare->size);
		merge_pairs(first, first + count, spare->data);
		struct array merged = { spare->data, events->size, spare->capacity };
		*spare = *events;
		*events = merged;
		first = merged.data;
	}
}

static void *spill(void *data)
{
	struct sorter *sorter = data;
	if (sorter->fd < 0 && (sorter->fd = create_temporary_file()) < 0)
		sorter->error = sorter->fd;
	if (!sorter->error) {
		sort_events(&sorter->full, &sorter->spare);
		struct sorted_run *run = xcalloc(1, sizeof(*run));
		run->next = lseek(sorter->fd, 0, SEEK_CUR);
		run->end = run->next + (off_t)sorter->full.size;
		array_add_pointer(&sorter->runs, run);
		sorter->error = write_all(sorter->fd, sorter->full.data, sorter->full.size);
	}
	return NULL;
}

static void start_spill(struct sorter *sorter)
{
	wait_for_spill(sorter);
	struct array empty = { sorter->full.data, 0, sorter->full.capacity };
	sorter->full = sorter->events;
	sorter->events = empty;
	sorter->is_spilling = pthread_create(&sorter->thread, NULL, spill, sorter) == 0;
	if (!sorter->is_spilling)
		spill(sorter);
}

struct sorted_event *sorter_add(struct sorter *sorter, enum sorted_event_kind kind, int64_t time_ns)
{
	if (array_count(&sorter->events, struct sorted_event) == RUN_EVENTS)
		start_spill(sorter);
	struct sorted_event *event = array_add(&sorter->events, sizeof(*event));
	event->kind = (uint16_t)kind;
	event->time_ns = time_ns;
	return event;
}

/* Returns false when the run has no more. */
static bool load_batch(struct sorter *sorter, struct sorted_run *run)
{
	size_t size = (size_t)MIN(run->end - run->next, (off_t)sizeof(run->batch));
	if (size > 0 && pread(sorter->fd, run->batch, size, run->next) != (ssize_t)size)
		sorter->error = -EIO;
	run->next += (off_t)size;
	run->index = 0;
	run->count = size / sizeof(struct sorted_event);
	return size > 0;
}

static bool comes_before(const struct sorted_run *a, const struct sorted_run *b)
{
	int64_t a_ns = a->batch[a->index].time_ns, b_ns = b->batch[b->index].time_ns;
	return a_ns != b_ns ? a_ns < b_ns : a->end < b->end;
}

static void sift_down(struct sorted_run **heap, size_t count, size_t parent)
{
	for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
		child += child + 1 < count && comes_before(heap[child + 1], heap[child]);
		if (!comes_before(heap[child], heap[parent]))
			return;
		struct sorted_run *moved = heap[parent];
		heap[parent] = heap[child];
		heap[child] = moved;
	}
}

void sorter_drain(struct sorter *sorter, bool (*take)(void *data, const struct sorted_event *event),
		  void *data)
{
	wait_for_spill(sorter);
	if (sorter->full.size == 0) {
		sort_events(&sorter->events, &sorter->spare);
		array_for_each(const struct sorted_event, event, &sorter->events) {
			if (!take(data, event))
				return;
		}
		return;
	}

	start_spill(sorter);
	wait_for_spill(sorter);
	struct sorted_run **heap = sorter->runs.data;
	size_t count = array_count(&sorter->runs, struct sorted_run *);
	for (size_t i = count; i-- > 0;) {
		load_batch(sorter, heap[i]);
		sift_down(heap, count, i);
	}
	while (count > 0 && !sorter->error && take(data, &heap[0]->batch[heap[0]->index])) {
		struct sorted_run *run = heap[0];
		if (++run->index == run->count && !load_batch(sorter, run)) {
			heap[0] = heap[--count];
			heap[count] = run;
		}
		sift_down(heap, count, 0);
	}
}
