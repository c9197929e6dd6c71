/* The clock of each cluster of CPUs, and its cap. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "probes/linux/sysfs.h"
#include "probes/probe.h"
#include "probes/system/interest.h"

#define CPUFREQ "/sys/devices/system/cpu/cpufreq"
#define MAX_CLUSTERS 8

/* An x86 has a policy for each CPU. Of a larger machine, these first ones stand for all. */
#define MAX_POLICIES 32

/* An x86's best cores boost a little higher than the others of their kind. */
#define SAME_CLUSTER_RATIO 1.08

enum policy_file {
	FILE_CLOCK,
	FILE_CAP,
	FILE_COUNT
};

struct cpu_policy {
	int number; /* that of its first CPU */
	unsigned cluster;
	int fds[FILE_COUNT];
};

struct cpu_cluster {
	int64_t top_khz;
	int first_cpu;
	bool has_shared_policy; /* several CPUs have one clock, as on Arm */
};

struct cpufreq {
	struct cpu_policy policies[MAX_POLICIES];
	size_t policy_count;
	bool has_read;
};

static int open_policy_file(const struct cpu_policy *policy, enum policy_file file)
{
	return root_open(O_RDONLY, CPUFREQ "/policy%d/%s", policy->number,
			 file == FILE_CLOCK ? "scaling_cur_freq" : "scaling_max_freq");
}

/* A cluster has the highest value of its policies, since its busiest core is what an app feels. */
static void read_policy(struct cpu_policy *policy, struct sample *sample)
{
	for (enum policy_file file = 0; file < FILE_COUNT; file++) {
		int *fd = &policy->fds[file];
		if (*fd < 0)
			*fd = open_policy_file(policy, file);
		char text[32];
		int64_t khz;
		double *level = &sample->values[policy->cluster * FILE_COUNT + file].level;
		if (*fd < 0 || reread_text(*fd, text, sizeof(text)) < 0 ||
		    !parse_positive(text, &khz))
			sample->gap_reason = "the CPUs are offline, or do not tell their clock";
		else if (!(*level > (double)khz))
			*level = (double)khz;
	}
}

static int read_clusters(struct source *source, const struct source_request *request,
			 struct sample *sample)
{
	(void)request;
	struct cpufreq *self = source->data;
	if (interest_is_empty(source->interest)) {
		sample->gap_reason = "no app was drawing";
		return self->has_read ? 0 : SOURCE_NO_SAMPLE;
	}
	self->has_read = true;
	for (size_t i = 0; i < self->policy_count; i++)
		read_policy(&self->policies[i], sample);
	return 0;
}

static void close_policies(struct source *source)
{
	struct cpufreq *self = source->data;
	self->has_read = false;
	for (size_t i = 0; i < self->policy_count; i++) {
		for (enum policy_file file = 0; file < FILE_COUNT; file++)
			close_fd(&self->policies[i].fds[file]);
	}
}

/* Returns false if the policy is closed to us, or its CPUs are offline. */
static bool read_policy_facts(const char *folder, struct cpu_cluster *facts)
{
	char cpus[256];
	int64_t number;
	if (!parse_integer(folder + strlen("policy"), &number) ||
	    root_read(cpus, sizeof(cpus), CPUFREQ "/%s/related_cpus", folder) <= 0 ||
	    root_read_integer(&facts->top_khz, CPUFREQ "/%s/cpuinfo_max_freq", folder) < 0)
		return false;
	facts->first_cpu = (int)number;
	facts->has_shared_policy = strchr(cpus, ' ') != NULL;
	return facts->top_khz > 0;
}

static bool are_alike(const struct cpu_cluster *a, const struct cpu_cluster *b)
{
	return !a->has_shared_policy && !b->has_shared_policy &&
	       (double)MAX(a->top_khz, b->top_khz) <=
		       SAME_CLUSTER_RATIO * (double)MIN(a->top_khz, b->top_khz);
}

/* Returns the number of clusters. */
static unsigned find_clusters(struct cpufreq *self, struct cpu_cluster clusters[MAX_CLUSTERS])
{
	unsigned count = 0;
	struct array folders = { 0 };
	root_list(&folders, "policy*", CPUFREQ);
	array_for_each(const struct root_entry, folder, &folders) {
		struct cpu_cluster found;
		if (self->policy_count == MAX_POLICIES || !read_policy_facts(folder->name, &found))
			continue;
		unsigned index = 0;
		while (index < count && !are_alike(&clusters[index], &found))
			index++;
		if (index == MAX_CLUSTERS)
			continue;
		if (index == count)
			clusters[count++] = found;
		clusters[index].top_khz = MAX(clusters[index].top_khz, found.top_khz);
		self->policies[self->policy_count++] =
			(struct cpu_policy){ found.first_cpu, index, { -1, -1 } };
	}
	array_finish(&folders);
	return count;
}

/* A busy thread is moved to the fastest cluster, so that one has the roles. */
static void add_cluster(struct source *source, const struct cpu_cluster *cluster, bool is_fastest)
{
	static const struct {
		const char *name, *description;
	} kinds[] = {
		[FILE_CLOCK] = { NAME_CPU_FREQUENCY, "The clock" },
		[FILE_CAP] = { NAME_CPU_FREQUENCY_LIMIT, "The highest clock that is allowed now" },
		[FILE_COUNT] = { NAME_CPU_TOP_FREQUENCY, "The highest clock of the hardware" },
	};
	for (size_t kind = 0; kind < ARRAY_LEN(kinds); kind++) {
		char input[32], name[64], description[128], formula[48];
		format_into(input, sizeof(input), "khz_%d_%zu", cluster->first_cpu, kind);
		if (kind < FILE_COUNT)
			source_add_input(source, input,
					 (struct source_input){ .kind = INPUT_LEVEL });
		else if (is_fastest)
			source_define_number(source, input, (double)cluster->top_khz);
		format_into(name, sizeof(name), is_fastest ? "%s" : "%s (cluster of CPU %d)",
			    kinds[kind].name, cluster->first_cpu);
		format_into(description, sizeof(description), "%s, in the %scluster of CPU %d.",
			    kinds[kind].description, is_fastest ? "fastest " : "",
			    cluster->first_cpu);
		format_into(formula, sizeof(formula), "1000 * %s", input);
		struct counter_spec spec = { name,         description, UNIT_HERTZ,
					     GROUP_SYSTEM, formula,     COUNTER_DEFAULT };
		source_add_counters(source, &spec, 1);
	}
}

static void attach(struct array *sources)
{
	static const struct source_ops ops = {
		.read = read_clusters,
		.close = close_policies,
		.destroy = source_free_data,
	};
	struct cpufreq *self = xcalloc(1, sizeof(*self));
	struct cpu_cluster clusters[MAX_CLUSTERS];
	unsigned count = find_clusters(self, clusters), fastest = 0;
	if (count == 0) {
		free(self);
		return;
	}
	struct source *source = source_create_in(sources, "cpufreq", &ops, self);
	source->min_period_ns = SYSTEM_PERIOD_NS;
	for (unsigned i = 1; i < count; i++)
		fastest = clusters[i].top_khz >= clusters[fastest].top_khz ? i : fastest;
	for (unsigned i = 0; i < count; i++)
		add_cluster(source, &clusters[i], i == fastest);
}

const struct probe cpufreq_probe = { .attach_system = attach };
