#include "probes/system/descendants.h"

#include <fcntl.h>

#include "probes/linux/number_list.h"
#include "probes/linux/process.h"
#include "probes/root.h"

#define TICKS_PER_LISTING 5

bool descendants_take_ancestors(struct descendant_search *search,
				const struct process_interest *interest)
{
	bool has_changed = false;
	for (size_t i = 0; i < INTEREST_MAX_ANCESTORS; i++) {
		int32_t pid = atomic_load_explicit(&interest->ancestors[i], memory_order_relaxed);
		has_changed |= pid != search->ancestors[i];
		search->ancestors[i] = pid;
	}
	if (has_changed)
		search->listed_count = search->age = 0;
	return has_changed;
}

static bool is_descendant(const struct descendant_search *search, int32_t pid)
{
	for (size_t i = 0; i < INTEREST_MAX_ANCESTORS; i++) {
		if (search->ancestors[i] && process_descends_from(pid, search->ancestors[i]))
			return true;
	}
	return false;
}

static bool is_due(struct descendant_search *search)
{
	int32_t any = 0;
	for (size_t i = 0; i < INTEREST_MAX_ANCESTORS; i++)
		any |= search->ancestors[i];
	/* A command starts just after its recording, so the first tick would not see it. */
	return any && search->age++ % TICKS_PER_LISTING == 1;
}

void descendants_find_new(struct descendant_search *search, void (*found)(void *data, int32_t pid),
			  void *data)
{
	int proc = is_due(search) ? root_open(O_RDONLY | O_DIRECTORY, "/proc") : -1;
	if (proc < 0)
		return;
	const int32_t *old = search->listings[search->latest],
		      *old_end = old + search->listed_count;
	search->latest ^= 1;
	search->listed_count = 0;

	struct number_list pids;
	number_list_init(&pids, proc);
	for (int32_t pid; search->listed_count < DESCENDANTS_MAX_LISTED &&
			  (pid = number_list_next(&pids)) >= 0;) {
		search->listings[search->latest][search->listed_count++] = pid;
		while (old < old_end && *old < pid)
			old++;
		if ((old == old_end || *old != pid) && is_descendant(search, pid))
			found(data, pid);
	}
	close_fd(&proc);
}
