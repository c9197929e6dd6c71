/* Memory and engine use by process. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "probes/linux/process.h"
#include "probes/linux/process_owner.h"
#include "probes/nvidia/sources.h"

/* These calls hold the driver's lock for milliseconds, during which a game cannot submit. */
#define PERIOD_NS NS_PER_S
/* The driver samples use up to 1 s apart, and a window without a sample would look idle. */
#define MIN_WINDOW_US 1000000
#define MAX_ENTRIES 2048
/* Names cost more than all the rest, so one is read after 0, 1, 2, 4... reads, up to this step. */
#define MAX_READS_PER_NAME 32

#define HOST_PID_NAMESPACE "pid:[4026531836]"

enum process_input {
	INPUT_BYTES,
	INPUT_GPU,
	INPUT_MEMORY,
	INPUT_ENCODER,
	INPUT_DECODER
};

static const char *const input_names[] = { "bytes", "busy", "memory_busy", "encoder", "decoder" };

#define DEFAULT (COUNTER_PER_PROCESS | COUNTER_DEFAULT)

/* clang-format off */
static const struct counter_spec counters[] = {
	{ NAME_MEMORY, "Video memory that the process holds.",
	  UNIT_BYTE, GROUP_MEMORY, "bytes", DEFAULT },
	{ NAME_BUSY, "Share of the last second in which the process's work ran.",
	  UNIT_PERCENT, GROUP_SYSTEM, "busy", DEFAULT },
	{ NAME_MEMORY_BUSY, "Share of the last second in which the process used memory.",
	  UNIT_PERCENT, GROUP_MEMORY, "memory_busy", COUNTER_PER_PROCESS },
	{ NAME_ENCODER_BUSY, "The process's use of the NVENC engines.",
	  UNIT_PERCENT, GROUP_SYSTEM, "encoder", DEFAULT },
	{ NAME_DECODER_BUSY, "The process's use of the NVDEC engines.",
	  UNIT_PERCENT, GROUP_SYSTEM, "decoder", DEFAULT },
};

static const struct counter_spec unified_memory[] = {
	{ NAME_MEMORY, "The sum over processes, since NVML has no total for unified memory.",
	  UNIT_BYTE, GROUP_MEMORY, "bytes", COUNTER_DEFAULT },
};
/* clang-format on */

struct nvidia_client {
	uint32_t pid;
	bool is_outside;
	unsigned age; /* in reads */
	char name[PROCESS_NAME_MAX + 1];
};

struct nvidia_clients {
	struct nvidia_client by_pid[SAMPLE_MAX_PROCESSES];
	size_t count;
};

/* What a source holds while it is open. */
struct processes {
	struct nvml nvml;
	bool in_container;
	int64_t previous_read_us; /* since 1970 */

	struct nvml_process entries[MAX_ENTRIES];
	uint32_t entry_count;
	struct nvml_process_use uses[MAX_ENTRIES];
	uint32_t use_count;
	struct nvidia_clients clients[2]; /* of the previous read and of this one, in turn */
	bool latest;
};

/* Drivers 535.43 to 535.86 write longer entries through _v3. Those of _v2 never changed. */
#define PROCESS_LIST(nvml, kind) \
	((nvml)->DeviceGet##kind##RunningProcesses_v2 \
		 ? (nvml)->DeviceGet##kind##RunningProcesses_v2 \
		 : (nvml)->DeviceGet##kind##RunningProcesses_v3)

static enum nvml_status list_device(struct processes *self, struct nvml_device *device)
{
	const struct nvml *nvml = &self->nvml;
	enum nvml_status (*const lists[])(NVML_PROCESS_LIST) = {
		PROCESS_LIST(nvml, Compute),
		PROCESS_LIST(nvml, Graphics),
		PROCESS_LIST(nvml, MPSCompute),
	};

	enum nvml_status result = NVML_NOT_SUPPORTED;
	for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
		uint32_t count = MAX_ENTRIES - self->entry_count;
		enum nvml_status status =
			lists[i] ? lists[i](device, &count, self->entries + self->entry_count)
				 : NVML_FUNCTION_NOT_FOUND;
		if (nvml_is_unsupported(status))
			continue;
		if (status != NVML_SUCCESS)
			return status;
		self->entry_count += count;
		result = NVML_SUCCESS;
	}
	return result;
}

/* With MIG, the whole GPU's lists take privilege, and those of one's own instances do not. */
static enum nvml_status list_entries(struct processes *self)
{
	self->entry_count = 0;
	enum nvml_status status = list_device(self, self->nvml.device);
	if (status != NVML_NO_PERMISSION)
		return status;

	struct nvml_instance instances[NVML_MAX_INSTANCES];
	size_t count = nvml_list_instances(&self->nvml, instances);
	for (size_t i = 0; i < count && (i == 0 || status == NVML_SUCCESS); i++)
		status = list_device(self, instances[i].device);
	return status;
}

/* Gives the mean since the previous call. */
static enum nvml_status list_uses(struct processes *self)
{
	int64_t now_us = clock_read_ns(CLOCK_REALTIME) / NS_PER_US;
	int64_t since_us = now_us - MIN_WINDOW_US;
	if (self->previous_read_us)
		since_us = MIN(since_us, self->previous_read_us);
	self->previous_read_us = now_us;

	self->use_count = MAX_ENTRIES;
	enum nvml_status status =
		NVML_CALL(&self->nvml, DeviceGetProcessUtilization, self->nvml.device, self->uses,
			  &self->use_count, (uint64_t)MAX(since_us, 0));
	if (status != NVML_SUCCESS)
		self->use_count = 0;
	/* Only processes that did something are listed, and no list at all means none. */
	return status == NVML_NOT_FOUND ? NVML_SUCCESS : status;
}

/* Each of the three kinds of item starts with its pid. */
static int compare_pids(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	return (a > b) - (a < b);
}

static int compare_entries(const void *left, const void *right)
{
	const struct nvml_process *a = left, *b = right;
	if (a->pid != b->pid)
		return compare_pids(a, b);
	return (a->gpu_instance > b->gpu_instance) - (a->gpu_instance < b->gpu_instance);
}

/* A process can be in several lists, with the same memory, and in several MIG instances. */
static void fill_memory(const struct nvml_process *first, const struct nvml_process *end,
			union reading *values)
{
	uint64_t bytes = 0;
	for (const struct nvml_process *entry = first; entry < end && entry->pid == first->pid;
	     entry++) {
		if (entry > first && entry->gpu_instance == entry[-1].gpu_instance)
			continue;
		if (entry->bytes == UINT64_MAX)
			return;
		bytes += entry->bytes;
	}
	/* Every context takes memory: 0 comes from drivers that lose track of containers. */
	if (bytes > 0)
		values[INPUT_BYTES].level = (double)bytes;
}

/* `next` is the first use that an earlier call, for a lower pid, has not passed. */
static void fill_use(const struct processes *self, uint32_t pid, uint32_t *next,
		     union reading *values)
{
	struct nvml_process_use newest = { 0 };
	for (; *next < self->use_count && self->uses[*next].pid <= pid; ++*next) {
		if (self->uses[*next].pid == pid && self->uses[*next].time_us >= newest.time_us)
			newest = self->uses[*next];
	}
	values[INPUT_GPU].level = newest.gpu_percent;
	values[INPUT_MEMORY].level = newest.memory_percent;
	values[INPUT_ENCODER].level = newest.encoder_percent;
	values[INPUT_DECODER].level = newest.decoder_percent;
}

/* A process whose maps are closed to us is assumed to map the GPU. */
static bool maps_the_gpu(uint32_t pid)
{
	static const char node[] = "/dev/nvidia";
	int fd = root_open(O_RDONLY, "/proc/%u/maps", pid);
	if (fd < 0)
		return fd == -EACCES;

	char text[4096];
	size_t kept = 0;
	bool found = false;
	for (ssize_t got; !found && (got = read(fd, text + kept, sizeof(text) - kept)) > 0;) {
		size_t length = kept + (size_t)got;
		found = memmem(text, length, node, strlen(node));
		kept = MIN(length, strlen(node));
		memmove(text, text + length - kept, kept);
	}
	close(fd);
	return found;
}

static void identify(const struct processes *self, uint32_t pid, struct nvidia_client *client)
{
	const struct nvidia_clients *before = &self->clients[self->latest];
	const struct nvidia_client *known =
		bsearch(&pid, before->by_pid, before->count, sizeof(*known), compare_pids);
	/* Older drivers give a container the host's PIDs, which here may name something else. */
	*client = known ? *known
			: (struct nvidia_client){ pid, self->in_container && !maps_the_gpu(pid), 0,
						  OUTSIDE_NAME };
	unsigned age = client->age++;
	if (!client->is_outside && ((age & (age - 1)) == 0 || age % MAX_READS_PER_NAME == 0))
		process_read_name((int32_t)pid, client->name, sizeof(client->name));
}

static void add_processes(struct processes *self, bool has_use, struct sample *sample)
{
	qsort(self->entries, self->entry_count, sizeof(*self->entries), compare_entries);
	qsort(self->uses, self->use_count, sizeof(*self->uses), compare_pids);
	struct nvidia_clients *clients = &self->clients[!self->latest];
	clients->count = 0;
	uint32_t next_use = 0;
	double total_bytes = 0;
	const struct nvml_process *end = self->entries + self->entry_count;
	for (const struct nvml_process *entry = self->entries;
	     entry < end && clients->count < SAMPLE_MAX_PROCESSES; entry++) {
		uint32_t pid = entry->pid;
		if (pid == 0 || pid > INT32_MAX || (entry > self->entries && pid == entry[-1].pid))
			continue;
		struct nvidia_client *client = &clients->by_pid[clients->count++];
		identify(self, pid, client);
		union reading *values = sample_add_process(sample, (int32_t)pid, client->name);
		if (values)
			fill_memory(entry, end, values);
		if (values && has_use)
			fill_use(self, pid, &next_use, values);
		total_bytes += values ? values[INPUT_BYTES].level : NAN;
	}
	if (clients->count == SAMPLE_MAX_PROCESSES)
		sample->gap_reason = nvml_explain(NVML_INSUFFICIENT_SIZE);
	/* An empty list is no proof of 0: a container's lacks the host's processes. */
	if (clients->count > 0 && clients->count < SAMPLE_MAX_PROCESSES)
		sample->values[INPUT_BYTES].level = total_bytes;
	self->latest = !self->latest;
}

static int read_processes(struct source *source, const struct source_request *request,
			  struct sample *sample)
{
	struct processes *self = source->data;
	enum nvml_status status = list_entries(self);
	if (status != NVML_SUCCESS)
		return nvml_result(source, status);

	if (self->entry_count == 0)
		self->previous_read_us = 0; /* or the idle time would dilute the next process */
	bool has_use = self->entry_count > 0 && request->count > 0 &&
		       request->inputs[request->count - 1] != INPUT_BYTES;
	if (has_use && (status = list_uses(self)) != NVML_SUCCESS) {
		sample->gap_reason = nvml_explain(status);
		has_use = false;
	}
	add_processes(self, has_use, sample);
	return 0;
}

static int open_processes(struct source *source, const struct source_request *request)
{
	(void)request;
	struct nvml nvml;
	enum nvml_status status = nvml_open(&nvml, source->gpu);
	if (status != NVML_SUCCESS)
		return nvml_result(source, status);

	struct processes *self = xcalloc(1, sizeof(*self));
	self->nvml = nvml;
	char pid_namespace[32];
	self->in_container =
		root_link_name(pid_namespace, sizeof(pid_namespace), "/proc/self/ns/pid") == 0 &&
		strcmp(pid_namespace, HOST_PID_NAMESPACE) != 0;
	source->data = self;
	return 0;
}

static void close_processes(struct source *source)
{
	struct processes *self = source->data;
	nvml_close(&self->nvml);
	free(self);
	source->data = NULL;
}

static const struct source_ops process_ops = {
	.open = open_processes,
	.read = read_processes,
	.close = close_processes,
};

void nvidia_add_processes(struct gpu *gpu, const struct nvml *nvml)
{
	static const char name[] = "NVML processes";
	enum nvml_status lists = NVML_SUCCESS, uses = NVML_SUCCESS;
	if (nvml) {
		struct processes *trial = xcalloc(1, sizeof(*trial));
		trial->nvml = *nvml;
		lists = list_entries(trial);
		uses = list_uses(trial);
		free(trial);
	}
	if (lists == NVML_NO_PERMISSION || nvml_is_unsupported(lists)) {
		nvml_add_obstacle(gpu, name, "No list of processes", lists);
		return;
	}

	struct source *source = source_create(gpu, name, &process_ops, NULL);
	source->power = SOURCE_AWAKE_WHILE_OPEN;
	source->min_period_ns = PERIOD_NS;
	source->is_slow = true;
	bool has_use = uses != NVML_NO_PERMISSION && !nvml_is_unsupported(uses);
	for (size_t i = 0; i < (has_use ? ARRAY_LEN(input_names) : 1); i++)
		source_add_input(source, input_names[i],
				 (struct source_input){ .kind = INPUT_LEVEL });
	source_add_counters(source, counters, ARRAY_LEN(counters));
	/* Under MIG the total is refused, and the lists may cover only some instances. */
	if (nvml && !nvml_mig_is_on(nvml))
		source_add_counters(source, unified_memory, ARRAY_LEN(unified_memory));
}
