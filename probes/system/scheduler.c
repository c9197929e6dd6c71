/* What the apps that draw, and the processes of recorded commands, take of the CPUs. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/parse.h"
#include "probes/linux/process.h"
#include "probes/probe.h"
#include "probes/system/descendants.h"
#include "probes/system/interest.h"
#include "probes/system/threads.h"

#define MAX_DESCENDANTS 64
#define MAX_PROCESSES (INTEREST_MAX_APPS + MAX_DESCENDANTS)
#define MAX_OPEN_FILES 128
#define TICKS_PER_NAMING 10

enum scheduler_input {
	CPU_NS,
	CORES,
	RESIDENT,
	RUNNING_NS,
	WAITING_NS
};

static const struct counter_spec counters[] = {
	{ NAME_CORES_USED, "The CPU time of all its threads, over the time that passed.", UNIT_NONE,
	  GROUP_SYSTEM, "cpu_ns / 1e9 / t", COUNTER_DEFAULT | COUNTER_PER_PROCESS },
	{ NAME_CORES_ALLOWED, "How many CPUs its main thread may run on.", UNIT_NONE, GROUP_SYSTEM,
	  "cores", COUNTER_DEFAULT | COUNTER_PER_PROCESS },
	{ NAME_RESIDENT_MEMORY, "Its pages that are in system memory.", UNIT_BYTE, GROUP_MEMORY,
	  "resident", COUNTER_DEFAULT | COUNTER_PER_PROCESS },
	{ NAME_THREAD_RUNNING, "Share of time that the thread was on a CPU.", UNIT_PERCENT,
	  GROUP_SYSTEM, "running_ns / 1e7 / t", COUNTER_DEFAULT | COUNTER_PER_THREAD },
	{ NAME_THREAD_WAITING, "Share of time that the thread could run, but had no CPU.",
	  UNIT_PERCENT, GROUP_SYSTEM, "waiting_ns / 1e7 / t",
	  COUNTER_DEFAULT | COUNTER_PER_THREAD },
};

struct followed_process {
	int32_t pid; /* 0 in an empty place */
	bool is_descendant, is_app;
	int statm;
	unsigned ticks_to_naming;
	char name[PROCESS_NAME_MAX + 1];
	double cores;
	struct thread_watch threads;
};

struct scheduler {
	long page_size, online_cpus;
	unsigned spare_files, descendant_count;
	size_t place_count; /* later places are empty */
	struct followed_process processes[MAX_PROCESSES];
	struct descendant_search search;
};

/* Returns NULL if there is no room. */
static struct followed_process *follow(struct scheduler *self, int32_t pid)
{
	struct followed_process *empty = NULL;
	for (size_t i = 0; i < self->place_count; i++) {
		if (self->processes[i].pid == pid)
			return &self->processes[i];
		if (!empty && !self->processes[i].pid)
			empty = &self->processes[i];
	}
	if (!empty && self->place_count < MAX_PROCESSES)
		empty = &self->processes[self->place_count++];
	if (!empty)
		return NULL;
	memset(empty, 0, offsetof(struct followed_process, threads));
	empty->pid = pid;
	empty->statm = -1;
	thread_watch_init(&empty->threads, pid, &self->spare_files);
	return empty;
}

static void follow_descendant(void *data, int32_t pid)
{
	struct scheduler *self = data;
	struct followed_process *process =
		self->descendant_count < MAX_DESCENDANTS ? follow(self, pid) : NULL;
	if (process && !process->is_descendant) {
		process->is_descendant = true;
		self->descendant_count++;
	}
}

static void forget(struct scheduler *self, struct followed_process *process)
{
	self->descendant_count -= process->is_descendant;
	thread_watch_finish(&process->threads);
	close_fd(&process->statm);
	process->pid = 0;
}

/* Returns 0 if it is not known. */
static long count_allowed_cpus(int32_t pid)
{
	char text[4096];
	const char *mask = process_read_status(pid, "Cpus_allowed", text, sizeof(text));
	long count = 0;
	for (const char *digit = mask ? mask : ""; *digit && *digit != '\n'; digit++)
		count += __builtin_popcountl(strtoul((const char[]){ *digit, 0 }, NULL, 16));
	return count;
}

static void read_names(const struct scheduler *self, struct followed_process *process)
{
	char name[sizeof(process->name)];
	if (process_read_name(process->pid, name, sizeof(name)))
		memcpy(process->name, name, sizeof(name));
	/* The mask also has CPUs that could be plugged in. */
	long allowed = count_allowed_cpus(process->pid);
	process->cores = (double)(allowed ? MIN(allowed, self->online_cpus) : self->online_cpus);
	thread_watch_read_names(&process->threads);
}

/* Returns 0 if the process has ended or is hidden from us. */
static int64_t read_resident_pages(struct followed_process *process)
{
	if (process->statm < 0)
		process->statm = root_open(O_RDONLY, "/proc/%d/statm", process->pid);
	char text[160];
	int64_t pages;
	const char *rest = reread_text(process->statm, text, sizeof(text)) > 0
				   ? parse_leading_integer(text, &pages)
				   : NULL;
	return rest && parse_leading_integer(rest, &pages) ? pages : 0;
}

static void add_thread_rows(const struct followed_process *process, struct sample *sample)
{
	for (size_t i = 0; i < process->threads.busy_count; i++) {
		const struct busy_thread *thread = &process->threads.busy[i];
		union reading *row = sample_add_thread(sample, process->pid, process->name,
						       thread->tid, thread->name);
		if (!row)
			return;
		row[RUNNING_NS].total = (uint64_t)thread->running_ns;
		row[WAITING_NS].total = (uint64_t)thread->waiting_ns;
	}
}

/* Returns false if the process has ended. */
static bool read_process(const struct scheduler *self, struct followed_process *process,
			 struct sample *sample)
{
	int64_t cpu_ns = process_cpu_ns(process->pid);
	if (cpu_ns < 0)
		return false;
	thread_watch_tick(&process->threads, cpu_ns);

	/* The shells and helpers that only wait would crowd the trace. */
	if (!process->is_app && !process->threads.busy_count) {
		close_fd(&process->statm);
		process->ticks_to_naming = 0;
		return true;
	}
	int64_t pages = read_resident_pages(process);
	if (pages == 0)
		return false;
	if (process->ticks_to_naming-- == 0) {
		read_names(self, process);
		process->ticks_to_naming = TICKS_PER_NAMING - 1;
	}

	union reading *row = sample_add_process(sample, process->pid, process->name);
	if (row) {
		row[CPU_NS].total = (uint64_t)cpu_ns;
		row[CORES].level = process->cores;
		row[RESIDENT].level = (double)(pages * self->page_size);
	}
	add_thread_rows(process, sample);
	return true;
}

static void update_processes(struct scheduler *self, const struct process_interest *interest)
{
	if (descendants_take_ancestors(&self->search, interest)) {
		for (size_t i = 0; i < self->place_count; i++)
			self->processes[i].is_descendant = false;
		self->descendant_count = 0;
	}
	descendants_find_new(&self->search, follow_descendant, self);
	for (size_t i = 0; i < INTEREST_MAX_APPS; i++) {
		int32_t pid = atomic_load_explicit(&interest->apps[i], memory_order_relaxed);
		if (pid)
			follow(self, pid);
	}
}

static int read_processes(struct source *source, const struct source_request *request,
			  struct sample *sample)
{
	(void)request;
	struct scheduler *self = source->data;
	update_processes(self, source->interest);
	sample->time_ns = clock_now_ns();
	for (size_t i = 0; i < self->place_count; i++) {
		struct followed_process *process = &self->processes[i];
		if (!process->pid)
			continue;
		/* A launcher that has become the game has the game's name from now on. */
		bool is_app = interest_has_app(source->interest, process->pid);
		if (is_app && !process->is_app)
			process->ticks_to_naming = 0;
		process->is_app = is_app;
		if (!(is_app || process->is_descendant) || !read_process(self, process, sample))
			forget(self, process);
	}
	return 0;
}

static void close_processes(struct source *source)
{
	struct scheduler *self = source->data;
	for (size_t i = 0; i < self->place_count; i++) {
		if (self->processes[i].pid)
			forget(self, &self->processes[i]);
	}
	memset(self->search.ancestors, 0, sizeof(self->search.ancestors));
}

static void attach(struct array *sources)
{
	static const struct source_ops ops = {
		.read = read_processes,
		.close = close_processes,
		.destroy = source_free_data,
	};
	static const struct {
		const char *name;
		enum input_kind kind;
	} inputs[] = {
		[CPU_NS] = { "cpu_ns", INPUT_TOTAL },
		[CORES] = { "cores", INPUT_LEVEL },
		[RESIDENT] = { "resident", INPUT_LEVEL },
		[RUNNING_NS] = { "running_ns", INPUT_BUSY_NS },
		[WAITING_NS] = { "waiting_ns", INPUT_BUSY_NS },
	};
	if (!process_table_is_live())
		return;
	struct scheduler *self = xcalloc(1, sizeof(*self));
	self->page_size = sysconf(_SC_PAGESIZE);
	self->online_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	self->spare_files = MAX_OPEN_FILES;

	struct source *source = source_create_in(sources, "scheduler", &ops, self);
	source->min_period_ns = SYSTEM_PERIOD_NS;
	source->is_slow = true; /* when it lists /proc, or surveys an app's threads */
	for (size_t i = 0; i < ARRAY_LEN(inputs); i++)
		source_add_input(source, inputs[i].name,
				 (struct source_input){ .kind = inputs[i].kind });
	source_add_counters(source, counters, ARRAY_LEN(counters));
}

const struct probe scheduler_probe = { .attach_system = attach };
