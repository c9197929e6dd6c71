#include "tests/support/fake_job.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/fake_device.h"

/* A reader that is held up for seconds still finds its job unchanged. */
#define KEPT_JOBS 1024

static volatile int64_t *job_count(void)
{
	static volatile int64_t *_Atomic cell;
	if (!cell)
		cell = fake_cell("jobs");
	return cell;
}

static struct fake_job *job_at(int64_t number)
{
	static struct fake_job *jobs;
	if (!jobs) {
		char *path = xasprintf("%s/jobs", getenv("FAKE_ROOT"));
		int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
		size_t size = KEPT_JOBS * sizeof(*jobs);
		if (ftruncate(fd, (off_t)size) < 0)
			abort();
		jobs = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		close(fd);
		free(path);
	}
	return &jobs[number % KEPT_JOBS];
}

void fake_job_submit(const struct fake_job *job)
{
	const struct fake_job_counter *last = job_at(*job_count())->counters;
	struct fake_job *next = job_at(*job_count() + 1);
	*next = *job;
	for (unsigned i = 0; i < job->count; i++)
		next->counters[i].before = last[i].before + last[i].adds;
	__atomic_add_fetch(job_count(), 1, __ATOMIC_RELEASE);
}

const struct fake_job *fake_job_latest(void)
{
	int64_t count = __atomic_load_n(job_count(), __ATOMIC_ACQUIRE);
	return count ? job_at(count) : NULL;
}

uint64_t fake_job_total(const struct fake_job *job, unsigned block, unsigned index, int64_t time_ns)
{
	if (!job)
		return 0;
	double share = (double)(time_ns - job->begin_ns) / (double)(job->end_ns - job->begin_ns);
	double total = 0;
	for (unsigned i = 0; i < job->count; i++) {
		const struct fake_job_counter *counter = &job->counters[i];
		if (counter->block == block && counter->index == index)
			total += counter->before + counter->adds * MIN(MAX(share, 0), 1);
	}
	return (uint64_t)total;
}
