/* The counters that are no GPU's. What the scheduler says of a process has a short form. */
#include "metrics/label.h"
#include "metrics/sort.h"
#include "metrics/text/page.h"

#define SHORT_THREADS 5

/* The whole system, or one process. */
struct track_owner {
	struct track *const *tracks;
	size_t count;
	const struct track *cores_used; /* or NULL */
};

struct thread_row {
	const struct track *running, *waiting;
};

static const struct track *find_role(const struct track_owner *owner, enum role role)
{
	for (size_t i = 0; i < owner->count; i++) {
		if (owner->tracks[i]->role == role)
			return owner->tracks[i];
	}
	return NULL;
}

static double sum_of(const struct track *track)
{
	return track ? track->series.total.sum : 0;
}

static int compare_threads(const void *left, const void *right)
{
	const struct thread_row *a = left, *b = right;
	return sum_of(a->running) > sum_of(b->running) ? -1 : 1;
}

static struct array rank_threads(const struct track_owner *owner)
{
	struct array rows = { 0 };
	struct thread_row row = { 0 };
	for (size_t i = 0; i < owner->count; i++) {
		const struct track *track = owner->tracks[i];
		if (track->role == ROLE_THREAD_RUNNING)
			row.running = track;
		else if (track->role == ROLE_THREAD_WAITING)
			row.waiting = track;
		if (i + 1 < owner->count && owner->tracks[i + 1]->tid == track->tid)
			continue;
		if (sum_of(row.running) > 0)
			array_append(&rows, &row, sizeof(row));
		row = (struct thread_row){ 0 };
	}
	array_sort(&rows, sizeof(row), compare_threads);
	return rows;
}

/* A thread is followed only while it is busy, so its means are over its process's time. */
static void add_share(struct table *table, const struct track *track, double process_ns)
{
	struct tally total = track ? track->series.total : TALLY_EMPTY;
	double shares[] = { total.sum / fmax(process_ns, total.weight), tally_max(total) };
	for (size_t i = 0; i < ARRAY_LEN(shares); i++) {
		if (total.weight > 0)
			table_add(table, "%.1f %%", shares[i]);
		else
			table_add(table, "-");
	}
}

static void print_threads(const struct page *page, const struct track_owner *owner)
{
	static const struct table_column columns[] = {
		{ "Thread", false }, { "running", true },
		{ "max", true },     { "waiting for a core", true },
		{ "max", true },
	};
	struct array rows = rank_threads(owner);
	size_t count = array_count(&rows, struct thread_row);
	size_t listed = page_shown(page, count, SHORT_THREADS);
	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns));
	for (size_t i = 0; rows.data && i < listed; i++) {
		const struct thread_row *row = (const struct thread_row *)rows.data + i;
		table_add(&table, "%s",
			  process_label(row->running->thread, row->running->tid).text);
		add_share(&table, row->running, owner->cores_used->series.total.weight);
		add_share(&table, row->waiting, owner->cores_used->series.total.weight);
	}
	page_print_table(page, &table);
	page_print_rest(page, count - listed, "threads");
	array_finish(&rows);
}

static void print_cpu_use(const struct page *page, const struct track_owner *owner)
{
	const struct track *used = owner->cores_used;
	const struct track *allowed = find_role(owner, ROLE_CORES_ALLOWED);
	const struct track *resident = find_role(owner, ROLE_RESIDENT_MEMORY);
	char of[64] = "", memory[96] = "";
	if (allowed)
		format_into(of, sizeof(of), " of %s",
			    pretty_number(tally_max(allowed->series.total)).text);
	if (resident)
		format_into(memory, sizeof(memory), ", up to %s resident",
			    pretty_size(tally_max(resident->series.total)).text);
	page_line(page, "\nCPU use of %s: %.2f%s cores%s",
		  process_label(used->process, used->pid).text, tally_mean(used->series.total), of,
		  memory);
	print_threads(page, owner);
}

static void print_owner(const struct page *page, const struct track_owner *owner)
{
	const struct track *first = owner->tracks[0];
	if (owner->cores_used && !page->in_full) {
		print_cpu_use(page, owner);
		return;
	}
	page_line(page, "\n%s",
		  first->pid ? process_label(first->process, first->pid).text : "System");
	page_print_tracks(page, owner->tracks, owner->count);
}

/* The system first, and then the processes that used most CPU time. */
static int compare_owners(const void *left, const void *right)
{
	const struct track_owner *a = left, *b = right;
	if (!a->tracks[0]->pid != !b->tracks[0]->pid)
		return a->tracks[0]->pid ? 1 : -1;
	if (sum_of(a->cores_used) != sum_of(b->cores_used))
		return sum_of(a->cores_used) > sum_of(b->cores_used) ? -1 : 1;
	return a->tracks < b->tracks ? -1 : 1;
}

void page_print_system(const struct page *page)
{
	struct track *const *tracks = page->run->system_tracks.data;
	size_t track_count = array_count(&page->run->system_tracks, struct track *);
	struct array owners = { 0 };
	for (size_t first = 0, end = 0; first < track_count; first = end) {
		while (end < track_count &&
		       tracks[end]->process_serial == tracks[first]->process_serial)
			end++;
		struct track_owner owner = { tracks + first, end - first, NULL };
		owner.cores_used = find_role(&owner, ROLE_CORES_USED);
		/* A process that was read only once has no figure. */
		if (!owner.cores_used || owner.cores_used->series.total.weight > 0)
			array_append(&owners, &owner, sizeof(owner));
	}
	array_sort(&owners, sizeof(struct track_owner), compare_owners);

	size_t count = array_count(&owners, struct track_owner);
	size_t listed = page_shown(page, count, SHORT_PROCESSES);
	for (size_t i = 0; owners.data && i < listed; i++)
		print_owner(page, (const struct track_owner *)owners.data + i);
	page_print_rest(page, count - listed, "processes");
	array_finish(&owners);
}
