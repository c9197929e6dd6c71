#include "tests/support/fake_mali.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "tests/support/fake_device.h"

struct rates {
	double per_second[FAKE_MALI_BLOCKS][FAKE_MALI_VALUES];
};

/* The file holds two tables, so that the test can fill one while the other is in use. */
static const struct rates *current_rates(void)
{
	static const struct rates *tables;
	if (!tables) {
		char *path = xasprintf("%s/mali_rates", getenv("FAKE_ROOT"));
		int fd = open(path, O_RDONLY | O_CLOEXEC);
		tables = mmap(NULL, 2 * sizeof(*tables), PROT_READ, MAP_SHARED, fd, 0);
		if (tables == MAP_FAILED)
			abort();
		close(fd);
		free(path);
	}
	return &tables[*fake_cell("mali_rate_table")];
}

/* A Workload costs system calls, which a benchmark must not pay. */
static int64_t worked_ns(int64_t now_ns)
{
	return *fake_cell("mali_has_workload") ? fake_work_ns() : now_ns;
}

void fake_mali_init(struct fake_mali *mali)
{
	*mali = (struct fake_mali){
		.gpu_id = (uint64_t)fake_setting("FAKE_MALI_GPU_ID", 0),
		.l2_features = (uint64_t)fake_setting("FAKE_MALI_L2_FEATURES", 0),
		.instances = { 1, 1, (UINT64_C(1) << fake_setting("FAKE_MALI_L2_SLICES", 1)) - 1,
			       (uint64_t)fake_setting("FAKE_MALI_CORE_MASK", 1) },
		.job = fake_job_latest(),
		.dumped_ns = clock_now_ns(),
	};
	mali->worked_ns = worked_ns(mali->dumped_ns);
}

void fake_mali_dump(struct fake_mali *mali)
{
	const struct rates *rates = current_rates();
	int64_t before_ns = mali->worked_ns, dumped_before_ns = mali->dumped_ns;
	const struct fake_job *job_before = mali->job, *job = mali->job = fake_job_latest();
	mali->dumped_ns = clock_now_ns();
	mali->worked_ns = MAX(worked_ns(mali->dumped_ns), before_ns);
	double seconds = (double)(mali->worked_ns - before_ns) / NS_PER_S;
	++*fake_cell("mali_dumps");
	double powered_seconds = *fake_cell("mali_is_off_without_work")
					 ? seconds
					 : (double)(mali->dumped_ns - dumped_before_ns) / NS_PER_S;
	mali->cycles = (uint64_t)((double)*fake_cell("mali_clock_hz") * powered_seconds);

	for (unsigned block = 0; block < FAKE_MALI_BLOCKS; block++) {
		for (unsigned i = 0; i < FAKE_MALI_VALUES; i++) {
			if (!(mali->enabled[block][i / 64] >> i % 64 & 1))
				continue;
			double *count = &mali->fractions[block][i];
			*count += rates->per_second[block][i] * seconds;
			if (job)
				*count += (double)(fake_job_total(job, block, i, mali->dumped_ns) -
						   fake_job_total(job_before, block, i,
								  dumped_before_ns));
			mali->values[block][i] = (uint64_t)*count;
			*count -= (double)mali->values[block][i];
			mali->values[block][i] = MIN(mali->values[block][i], UINT32_MAX);
		}
	}
}

size_t fake_mali_write_flat(const struct fake_mali *mali, void *buffer)
{
	size_t size = 0;
	for (int block = 0; block < FAKE_MALI_BLOCKS; block++) {
		uint32_t present[64], absent[64] = { 0 };
		for (int i = 0; i < 64; i++)
			present[i] = (uint32_t)mali->values[block][i];
		for (uint64_t mask = mali->instances[block]; mask; mask >>= 1) {
			if (buffer)
				memcpy((char *)buffer + size, mask & 1 ? present : absent, 256);
			size += 256;
		}
	}
	return size;
}
