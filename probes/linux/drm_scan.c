#include "probes/linux/drm_scan.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "probes/linux/fdinfo_parse.h"
#include "probes/linux/number_list.h"
#include "probes/linux/process.h"

#define DRM_MAJOR 226
#define LIST_PERIOD_NS NS_PER_S

/* Programs open the GPU soon after they start, so every update scans a young process. */
#define YOUTH_NS (3 * NS_PER_S)
#define RECENT_PIDS 32

/* A process with many descriptors is scanned less often, to bound its cost. */
#define YOUNG_WAIT_PER_FD_NS NS_PER_MS
#define WAIT_PER_FD_NS (10 * NS_PER_MS)
#define MIN_WAIT_NS NS_PER_S
#define MAX_WAIT_NS (30 * NS_PER_S)
#define WAIT_WITHOUT_CPU_CLOCK_NS (5 * NS_PER_S)

struct scanned_process {
	int32_t pid;
	bool is_listed;
	bool has_refused;
	int64_t young_until_ns;
	int64_t due_ns;
	int64_t cpu_ns; /* at the last look */
};

/* The minor number is in a node's name. */
static void find_minors(struct drm_scan *scan, const char *card_dir)
{
	struct array nodes = { 0 };
	if (card_dir[0])
		root_list(&nodes, "[cr][ae][rn]d*", "%s/device/drm", card_dir);
	array_for_each(const struct root_entry, node, &nodes) {
		const char *digits = node->name + strcspn(node->name, "0123456789");
		if (scan->minor_count < DRM_SCAN_MAX_MINORS)
			scan->minors[scan->minor_count++] = (unsigned)strtoul(digits, NULL, 10);
	}
	array_finish(&nodes);
}

int drm_scan_init(struct drm_scan *scan, const struct gpu_identity *identity)
{
	int proc_fd = root_open(O_RDONLY | O_DIRECTORY, "/proc");
	if (proc_fd < 0)
		return proc_fd;
	*scan = (struct drm_scan){
		.handles = xcalloc(DRM_SCAN_MAX_HANDLES, sizeof(*scan->handles)),
		.processes = xcalloc(DRM_SCAN_MAX_PROCESSES, sizeof(*scan->processes)),
		.proc_fd = proc_fd,
		.loadavg_fd = -1,
	};
	if (process_table_is_live()) {
		scan->own_pid = getpid();
		scan->loadavg_fd = root_open(O_RDONLY, "/proc/loadavg");
	}
	find_minors(scan, identity->card_dir);
	return 0;
}

void drm_scan_finish(struct drm_scan *scan)
{
	free(scan->handles);
	free(scan->processes);
	close_fd(&scan->proc_fd);
	close_fd(&scan->loadavg_fd);
}

static struct drm_handle *find_handle(const struct drm_scan *scan, int32_t pid, int fd)
{
	for (size_t i = 0; i < scan->handle_count; i++) {
		if (scan->handles[i].pid == pid && scan->handles[i].fd == fd)
			return &scan->handles[i];
	}
	return NULL;
}

static void add_handle(struct drm_scan *scan, int32_t pid, int fd)
{
	struct drm_handle *handle = find_handle(scan, pid, fd);
	if (!handle && scan->handle_count == DRM_SCAN_MAX_HANDLES) {
		scan->has_overflowed = true;
		return;
	}
	if (!handle) {
		handle = &scan->handles[scan->handle_count++];
		*handle = (struct drm_handle){ .pid = pid, .fd = fd };
	}
	handle->is_listed = true;
	if (handle->state != HANDLE_FORBIDDEN)
		handle->state = HANDLE_FOUND;
}

static void unlist_handles(struct drm_scan *scan, int32_t pid)
{
	for (size_t i = 0; i < scan->handle_count; i++)
		scan->handles[i].is_listed &= scan->handles[i].pid != pid;
}

static void drop_old_handles(struct drm_scan *scan)
{
	size_t kept = 0;
	for (size_t i = 0; i < scan->handle_count; i++) {
		if (scan->handles[i].is_listed && scan->handles[i].state != HANDLE_CLOSED)
			scan->handles[kept++] = scan->handles[i];
	}
	scan->handle_count = kept;
}

static bool links_to_our_node(const struct drm_scan *scan, int folder, const char *name)
{
	struct stat status;
	if (fstatat(folder, name, &status, 0) < 0 || !S_ISCHR(status.st_mode) ||
	    major(status.st_rdev) != DRM_MAJOR)
		return false;
	for (size_t i = 0; i < scan->minor_count; i++) {
		if (scan->minors[i] == minor(status.st_rdev))
			return true;
	}
	return scan->minor_count == 0;
}

static bool has_drm_text(const struct drm_scan *scan, int32_t pid, int fd)
{
	struct fdinfo info;
	return find_handle(scan, pid, fd) || fdinfo_read(pid, fd, &info) == 0;
}

/*
 * Returns how many descriptors the process has. The links in fd/ tell which are ours cheaply and
 * without touching another GPU, but CAP_SYS_PTRACE alone opens only fdinfo/.
 */
static int64_t look_at(struct drm_scan *scan, struct scanned_process *process)
{
	int32_t pid = process->pid;
	int folder = scan->own_pid ? root_open(O_RDONLY | O_DIRECTORY, "/proc/%d/fd", pid) : -1;
	bool has_links = folder >= 0;
	if (!has_links)
		folder = process_open_fdinfo(pid);
	process->has_refused = folder == -EACCES;
	unlist_handles(scan, pid);
	if (folder < 0)
		return 0;

	struct number_list fds;
	number_list_init(&fds, folder);
	int64_t count = 0;
	for (int fd; (fd = number_list_next(&fds)) >= 0; count++) {
		if (has_links ? links_to_our_node(scan, folder, fds.name)
			      : has_drm_text(scan, pid, fd))
			add_handle(scan, pid, fd);
	}
	close(folder);
	return count;
}

/* A process that has not run has opened nothing, and its CPU clock tells that in one call. */
static void check_process(struct drm_scan *scan, struct scanned_process *process, int64_t now_ns)
{
	int64_t cpu_ns = scan->own_pid ? process_cpu_ns(process->pid) : -1;
	int64_t fd_count = cpu_ns < 0 || cpu_ns != process->cpu_ns ? look_at(scan, process) : 0;
	process->cpu_ns = cpu_ns;

	int64_t wait_ns = fd_count * YOUNG_WAIT_PER_FD_NS;
	if (now_ns >= process->young_until_ns)
		wait_ns = MAX(fd_count * WAIT_PER_FD_NS,
			      cpu_ns < 0 ? WAIT_WITHOUT_CPU_CLOCK_NS : MIN_WAIT_NS);
	process->due_ns = now_ns + MIN(wait_ns, MAX_WAIT_NS);
}

static void add_process(struct drm_scan *scan, int32_t pid, int64_t young_until_ns)
{
	size_t low = 0, high = scan->process_count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (scan->processes[middle].pid < pid)
			low = middle + 1;
		else
			high = middle;
	}
	struct scanned_process *process = &scan->processes[low];
	if (low == scan->process_count || process->pid != pid) {
		if (scan->process_count == DRM_SCAN_MAX_PROCESSES) {
			scan->has_overflowed = true;
			return;
		}
		memmove(process + 1, process, (scan->process_count++ - low) * sizeof(*process));
		*process = (struct scanned_process){ pid, .young_until_ns = young_until_ns,
						     .cpu_ns = -1 };
	}
	process->is_listed = true;
}

/* The last field of /proc/loadavg, or 0. */
static int32_t read_newest_pid(const struct drm_scan *scan)
{
	char text[128];
	if (scan->loadavg_fd < 0 || reread_text(scan->loadavg_fd, text, sizeof(text)) < 0)
		return 0;
	const char *field = strrchr(text, ' ');
	return field ? (int32_t)strtol(field, NULL, 10) : 0;
}

static void list_processes(struct drm_scan *scan, int64_t now_ns)
{
	int32_t newest_pid = read_newest_pid(scan);
	bool is_first = scan->listed_ns == 0;
	bool lists_all = is_first || newest_pid == 0 || newest_pid < scan->newest_pid ||
			 now_ns - scan->listed_ns >= LIST_PERIOD_NS;
	if (!lists_all && newest_pid == scan->newest_pid)
		return;
	if (lists_all) {
		scan->listed_ns = now_ns;
		for (size_t i = 0; i < scan->process_count; i++)
			scan->processes[i].is_listed = false;
	}

	/* A position in /proc is a pid plus a constant, so this skips nearly all known ones. */
	lseek(scan->proc_fd, lists_all ? 0 : scan->newest_pid, SEEK_SET);
	scan->newest_pid = newest_pid;
	struct number_list pids;
	number_list_init(&pids, scan->proc_fd);
	for (int32_t pid; (pid = number_list_next(&pids)) >= 0;) {
		bool is_young = !is_first || (newest_pid && abs(newest_pid - pid) < RECENT_PIDS);
		if (pid != scan->own_pid)
			add_process(scan, pid, is_young ? now_ns + YOUTH_NS : 0);
	}
}

void drm_scan_update(struct drm_scan *scan, int64_t now_ns)
{
	list_processes(scan, now_ns);

	bool has_refusal = false;
	size_t kept = 0;
	for (size_t i = 0; i < scan->process_count; i++) {
		struct scanned_process *process = &scan->processes[i];
		if (!process->is_listed) {
			unlist_handles(scan, process->pid);
			continue;
		}
		if (process->due_ns <= now_ns)
			check_process(scan, process, now_ns);
		has_refusal |= process->has_refused;
		scan->processes[kept++] = *process;
	}
	scan->process_count = kept;
	scan->is_incomplete = has_refusal || scan->has_overflowed;
	drop_old_handles(scan);
}
