/* GPU memory in use under Arm's driver: for the device, and by process where the kernel says. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/parse.h"
#include "probes/linux/node.h"
#include "probes/linux/number_list.h"
#include "probes/linux/process.h"
#include "probes/mali/kbase_sysfs.h"
#include "probes/offer.h"

#define SOURCE_NAME "Mali memory"
#define PERIOD_NS (500 * NS_PER_MS)
#define TABLE_MAX (64 * 1024) /* over a thousand contexts */

struct memory {
	int fd;
	char path[2 * ROOT_PATH_MAX];
	char text[TABLE_MAX];
};

/* A process may have several contexts, and gets one row for them all. */
static void add_to_process(struct sample *sample, int64_t pid, double bytes)
{
	if (pid <= 0 || pid > INT32_MAX)
		return;
	union reading *values = sample_find_process(sample, (int32_t)pid);
	if (values) {
		values[0].level += bytes;
		return;
	}
	char name[PROCESS_NAME_MAX + 1];
	process_read_name((int32_t)pid, name, sizeof(name));
	values = sample_add_process(sample, (int32_t)pid, name);
	if (values)
		values[0].level = bytes;
}

static int open_memory(struct source *source, const struct source_request *request)
{
	(void)request;
	struct memory *memory = source->data;
	memory->fd = root_open(O_RDONLY, "%s", memory->path);
	return MIN(memory->fd, 0);
}

/*
 * The first line is "mali0  PAGES", and each after it "  kctx-0x...  PAGES", to which MediaTek adds
 * the process id. The kernel gives such a file in pieces.
 */
static int read_table(struct source *source, const struct source_request *request,
		      struct sample *sample)
{
	(void)request;
	struct memory *memory = source->data;
	size_t length = 0;
	ssize_t piece;
	while ((piece = pread(memory->fd, memory->text + length, TABLE_MAX - 1 - length,
			      (off_t)length)) > 0)
		length += (size_t)piece;
	if (piece < 0)
		return -errno;
	memory->text[length] = '\0';

	/* MediaTek prints "<INVALID>" rather than wait for a lock. */
	if (strncmp(memory->text, "mali", 4) != 0)
		return SOURCE_NO_SAMPLE;

	double page_bytes = (double)sysconf(_SC_PAGESIZE);
	for (char *line = memory->text, *end; (end = strchr(line, '\n')); line = end + 1) {
		*end = '\0';
		char *field = line + strspn(line, " ");
		field += strcspn(field, " ");
		char *rest;
		double bytes = (double)strtoull(field, &rest, 10) * page_bytes;
		if (rest != field && line == memory->text)
			sample->values[0].level = bytes;
		else if (rest != field && line[0] == ' ')
			add_to_process(sample, strtoll(rest, NULL, 10), bytes);
	}
	return 0;
}

static int open_pixel_processes(const struct gpu *gpu)
{
	return root_open(O_RDONLY | O_DIRECTORY, "%s/kprcs", gpu->identity.device_dir);
}

static int read_pixel(struct source *source, const struct source_request *request,
		      struct sample *sample)
{
	(void)request;
	struct memory *memory = source->data;
	int64_t bytes;
	ssize_t length = reread_text(memory->fd, memory->text, TABLE_MAX);
	if (length < 0)
		return (int)length;
	if (parse_integer(memory->text, &bytes))
		sample->values[0].level = (double)bytes;

	int folder = open_pixel_processes(source->gpu);
	struct number_list pids;
	number_list_init(&pids, folder);
	for (int32_t pid; folder >= 0 && (pid = number_list_next(&pids)) >= 0;) {
		if (root_read_integer(&bytes, "%s/kprcs/%d/total_gpu_mem",
				      source->gpu->identity.device_dir, pid) == 0)
			add_to_process(sample, pid, (double)bytes);
	}
	close_fd(&folder);
	return 0;
}

static const struct source_ops table_ops = { open_memory, read_table, source_close_fd,
					     .destroy = source_free_data };
static const struct source_ops pixel_ops = { open_memory, read_pixel, source_close_fd,
					     .destroy = source_free_data };

static const struct counter_spec device_memory = {
	NAME_MEMORY, "Memory that the driver holds for the GPU.",
	UNIT_BYTE,   GROUP_MEMORY,
	"bytes",     COUNTER_DEFAULT
};

static const struct counter_spec process_memory = {
	NAME_MEMORY, "GPU memory that a process holds.",   UNIT_BYTE, GROUP_MEMORY,
	"bytes",     COUNTER_DEFAULT | COUNTER_PER_PROCESS
};

static bool add_source(struct gpu *gpu, const struct source_ops *ops, bool has_processes,
		       const char *folder, const char *file)
{
	char path[2 * ROOT_PATH_MAX], text[32];
	format_into(path, sizeof(path), "%s/%s", folder, file);
	ssize_t length = root_read(text, sizeof(text), "%s", path);
	if (length < 0) {
		/* Where a folder further up is closed, as debugfs is, there may be no such file. */
		if (length != -ENOENT && root_access("%s", folder) == 0)
			offer_blame_file(gpu, ROLE_MEMORY, SOURCE_NAME, path, (int)length);
		return false;
	}

	struct memory *memory = xcalloc(1, sizeof(*memory));
	memcpy(memory->path, path, sizeof(path));
	struct source *source = source_create(gpu, SOURCE_NAME, ops, memory);
	source->min_period_ns = PERIOD_NS;
	source->is_slow = true;
	source_add_input(source, "bytes", (struct source_input){ .kind = INPUT_LEVEL });
	source_add_counters(source, &device_memory, 1);
	if (has_processes)
		source_add_counters(source, &process_memory, 1);
	return true;
}

static bool has_pixel_processes(struct gpu *gpu)
{
	int folder = open_pixel_processes(gpu);
	if (folder >= 0) {
		close(folder);
		return true;
	}
	char path[2 * ROOT_PATH_MAX];
	format_into(path, sizeof(path), "%s/kprcs", gpu->identity.device_dir);
	if (root_access("%s", path) == 0)
		gpu_add_file_obstacle(gpu, SOURCE_NAME, path, folder);
	return false;
}

void kbase_add_memory(struct gpu *gpu)
{
	const char *device = gpu->identity.device_dir;
	char debugfs[ROOT_PATH_MAX];
	format_into(debugfs, sizeof(debugfs), "/sys/kernel/debug%s",
		    strrchr(gpu->identity.node, '/'));

	if (!add_source(gpu, &pixel_ops, has_pixel_processes(gpu), device, "total_gpu_mem") &&
	    !add_source(gpu, &table_ops, true, "/proc/mtk_mali", "gpu_memory") &&
	    !add_source(gpu, &table_ops, true, "/proc/mali", "memory_usage"))
		add_source(gpu, &table_ops, false, debugfs, "gpu_memory");
	offer_explain(gpu, ROLE_MEMORY, SOURCE_NAME,
		      "neither a chip maker's file nor debugfs, which takes root, could be read");
}
