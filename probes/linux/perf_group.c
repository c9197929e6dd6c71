#include "probes/linux/perf_group.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probes/offer.h"

struct perf_group_event {
	uint64_t config;
	uint32_t input;
	int fd;
};

struct perf_group {
	uint32_t type;
	int cpu;
	struct perf_group_event events[PERF_GROUP_MAX_EVENTS];
	size_t event_count;
	int leader_fd;
};

static int open_event(uint32_t type, uint64_t config, int cpu, int leader_fd)
{
	struct perf_event_attr attributes = {
		.type = type,
		.size = sizeof(attributes),
		.config = config,
		.read_format = PERF_FORMAT_GROUP,
	};
	long fd =
		syscall(SYS_perf_event_open, &attributes, -1, cpu, leader_fd, PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : (int)fd;
}

static void close_group(struct source *source)
{
	struct perf_group *group = source->data;
	for (size_t i = group->event_count; i-- > 0;)
		close_fd(&group->events[i].fd);
	group->leader_fd = -1;
}

static bool is_requested(const struct source_request *request, uint32_t input)
{
	for (size_t i = 0; i < request->count; i++) {
		if (request->inputs[i] == input)
			return true;
	}
	return false;
}

static int open_group(struct source *source, const struct source_request *request)
{
	struct perf_group *group = source->data;
	for (struct perf_group_event *event = group->events;
	     event < group->events + group->event_count; event++) {
		if (!is_requested(request, event->input))
			continue;
		int fd = open_event(group->type, event->config, group->cpu, group->leader_fd);
		if (fd == -ENOENT || fd == -ENODEV)
			continue;
		if (fd < 0) {
			close_group(source);
			return fd;
		}
		event->fd = fd;
		if (group->leader_fd < 0)
			group->leader_fd = fd;
	}
	return group->leader_fd < 0 ? -ENODEV : 0;
}

/* The kernel gives a count, then each event's value in the order of opening. */
static int read_group(struct source *source, const struct source_request *request,
		      struct sample *sample)
{
	(void)request;
	const struct perf_group *group = source->data;
	uint64_t values[1 + PERF_GROUP_MAX_EVENTS];
	ssize_t size = read(group->leader_fd, values, sizeof(values));
	if (size < 0)
		return -errno;

	size_t next = 1;
	for (size_t i = 0; i < group->event_count; i++) {
		if (group->events[i].fd < 0)
			continue;
		if (next >= (size_t)size / sizeof(values[0]))
			return -ENODEV;
		uint64_t *total = &sample->values[group->events[i].input].total;
		*total = values[next++] + (*total == READING_MISSING ? 0 : *total);
	}
	return 0;
}

static const struct source_ops group_ops = {
	.open = open_group,
	.read = read_group,
	.close = close_group,
	.destroy = source_free_data,
};

struct source *perf_group_create(struct gpu *gpu, const char *name, const char *pmu, enum role role,
				 enum source_power power)
{
	int64_t type;
	if (root_read_integer(&type, PERF_DEVICES "/%s/type", pmu) < 0)
		return NULL;
	char cpus[64];
	root_read(cpus, sizeof(cpus), PERF_DEVICES "/%s/cpumask", pmu);
	int cpu = (int)strtol(cpus, NULL, 10);

	/* An event that counts nothing takes the same privilege, and wakes no GPU. */
	int fd = open_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, cpu, -1);
	if (fd < 0) {
		offer_blame(gpu, role,
			    gpu_add_obstacle(gpu, name,
					     "record through gputapd, or with CAP_PERFMON",
					     "perf events of the whole system: %s", strerror(-fd)));
		return NULL;
	}
	close(fd);

	struct perf_group *group = xcalloc(1, sizeof(*group));
	*group = (struct perf_group){ .type = (uint32_t)type, .cpu = cpu, .leader_fd = -1 };
	struct source *source = source_create(gpu, name, &group_ops, group);
	source->power = power;
	return source;
}

void perf_group_add_input(struct source *source, const char *name, bool signals_work)
{
	source_add_input(source, name,
			 (struct source_input){ INPUT_TOTAL, .signals_work = signals_work });
}

void perf_group_add_event(struct source *source, uint64_t config)
{
	struct perf_group *group = source->data;
	uint32_t input = (uint32_t)array_count(&source->inputs, struct source_input) - 1;
	if (group->event_count < PERF_GROUP_MAX_EVENTS)
		group->events[group->event_count++] =
			(struct perf_group_event){ config, input, -1 };
}

bool perf_read_event(const char *pmu, const char *event, uint64_t *config)
{
	char text[64];
	root_read(text, sizeof(text), PERF_DEVICES "/%s/events/%s", pmu, event);
	const char *equals = strchr(text, '=');
	if (equals)
		*config = strtoull(equals + 1, NULL, 0);
	return equals;
}
