/* The memory that KGSL has allocated, in all and by process. */
#include "probes/adreno/kgsl_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "probes/linux/file_source.h"
#include "probes/linux/node.h"
#include "probes/linux/number_list.h"
#include "probes/linux/process.h"
#include "probes/offer.h"

#define DRIVER_SYSFS "/sys/class/kgsl/kgsl"
#define PROCESSES DRIVER_SYSFS "/proc"
#define PROCESS_SOURCE "KGSL process memory"
#define TOTAL_PERIOD_NS (100 * NS_PER_MS)
#define PROCESS_PERIOD_NS (500 * NS_PER_MS)

/* Android may forbid listing the driver's folder and allow its files. /proc has the same names. */
static int open_pid_list(void)
{
	int fd = root_open(O_RDONLY | O_DIRECTORY, PROCESSES);
	return fd == -EACCES ? root_open(O_RDONLY | O_DIRECTORY, "/proc") : fd;
}

/* Returns the next process that has a figure, or -1. One may exit at any point. */
static int32_t next_process(struct number_list *pids, int64_t *bytes)
{
	for (int32_t pid; (pid = number_list_next(pids)) >= 0;) {
		if (pid > 0 && root_read_integer(bytes, PROCESSES "/%d/kernel", pid) == 0)
			return pid;
	}
	return -1;
}

static int open_processes(struct source *source, const struct source_request *request)
{
	(void)request;
	int *fd = source->data;
	*fd = open_pid_list();
	return MIN(*fd, 0);
}

static int read_processes(struct source *source, const struct source_request *request,
			  struct sample *sample)
{
	(void)request;
	const int *fd = source->data;
	lseek(*fd, 0, SEEK_SET);
	struct number_list pids;
	number_list_init(&pids, *fd);
	int64_t bytes;
	for (int32_t pid; (pid = next_process(&pids, &bytes)) > 0;) {
		char name[PROCESS_NAME_MAX + 1];
		process_read_name(pid, name, sizeof(name));
		union reading *values = sample_add_process(sample, pid, name);
		if (values)
			values[0].level = (double)bytes;
	}
	return 0;
}

static const struct source_ops process_ops = {
	.open = open_processes,
	.read = read_processes,
	.close = source_close_fd,
	.destroy = source_free_data,
};

/* An empty folder is no fault, since no process may be using the GPU yet. */
static int check_access(void)
{
	int fd = root_open(O_RDONLY | O_DIRECTORY, PROCESSES);
	int error = MIN(fd, 0);
	if (error == -EACCES) {
		struct number_list pids;
		int64_t bytes;
		fd = open_pid_list();
		number_list_init(&pids, fd);
		error = next_process(&pids, &bytes) > 0 ? 0 : error;
	}
	close_fd(&fd);
	return error;
}

static void add_processes(struct gpu *gpu)
{
	static const struct counter_spec memory = {
		NAME_MEMORY,
		"Memory that the driver allocated for a process, less imported buffers.",
		UNIT_BYTE,
		GROUP_MEMORY,
		"bytes",
		COUNTER_DEFAULT | COUNTER_PER_PROCESS,
	};

	int error = check_access();
	if (error && error != -ENOENT)
		gpu_add_file_obstacle(gpu, PROCESS_SOURCE, PROCESSES, error);
	if (error)
		return;
	struct source *source =
		source_create(gpu, PROCESS_SOURCE, &process_ops, xcalloc(1, sizeof(int)));
	source->min_period_ns = PROCESS_PERIOD_NS;
	source->is_slow = true;
	source_add_input(source, "bytes", (struct source_input){ .kind = INPUT_LEVEL });
	source_add_counters(source, &memory, 1);
}

static void add_total(struct gpu *gpu)
{
	static const struct file_input pools[] = {
		{ "pages", "page_alloc", .kind = INPUT_LEVEL },
		{ "coherent", "coherent", .kind = INPUT_LEVEL },
		{ "secure", "secure", .kind = INPUT_LEVEL },
	};
	static const struct counter_spec memory = {
		NAME_MEMORY,
		"Memory that the driver has allocated, less imported buffers.",
		UNIT_BYTE,
		GROUP_MEMORY,
		"pages + coherent + secure",
		COUNTER_DEFAULT,
	};

	/* Where one pool is closed all are, which is one obstacle. */
	const char *first = DRIVER_SYSFS "/page_alloc";
	if (root_access("%s", first) == -EACCES) {
		offer_blame_file(gpu, ROLE_MEMORY, "KGSL memory", first, -EACCES);
		return;
	}
	struct source *source = file_source_create(gpu, "KGSL memory", SOURCE_HARMLESS);
	source->min_period_ns = TOTAL_PERIOD_NS;
	file_source_add(source, DRIVER_SYSFS, pools, ARRAY_LEN(pools));
	offer_counters(source, &memory, 1);
}

void kgsl_add_memory(struct gpu *gpu)
{
	add_total(gpu);
	add_processes(gpu);
}
