#include "probes/intel/igt.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "base/array.h"
#include "base/util.h"

#define SUBSLICE_MASK_BYTES ((size_t)IGT_MAX_SLICES * IGT_MAX_SUBSLICES / 8)
#define EU_MASK_BYTES ((size_t)IGT_MAX_SLICES * IGT_MAX_SUBSLICES * IGT_MAX_EUS / 8)

static const struct igt_failure not_loaded = {
	IGT_LIBRARY " cannot be loaded",
	"install IGT 1.27 or later (intel-gpu-tools, igt-gpu-tools)",
};
static const struct igt_failure unknown_layout = {
	IGT_LIBRARY " has structs unlike those of IGT 1.27 to 2.2, so it is not used",
	"install one of those versions of IGT",
};
static const struct igt_failure unknown_chip = {
	IGT_LIBRARY " has no metric sets for this chip",
	"install a later IGT",
};

void igt_topology_init_full(union igt_topology *topology)
{
	memset(topology, 0xff, sizeof(*topology));
	topology->info = (struct drm_i915_query_topology_info){
		.max_slices = IGT_MAX_SLICES,
		.max_subslices = IGT_MAX_SUBSLICES,
		.max_eus_per_subslice = IGT_MAX_EUS,
		.subslice_stride = IGT_MAX_SUBSLICES / 8,
		.eu_stride = IGT_MAX_EUS / 8,
	};
}

/* The library aborts on a topology that its arrays cannot hold. */
static bool fits_library(const struct drm_i915_query_topology_info *topology)
{
	size_t slices = topology->max_slices;
	return slices * topology->subslice_stride <= SUBSLICE_MASK_BYTES &&
	       slices * topology->max_subslices * topology->eu_stride <= EU_MASK_BYTES;
}

const struct igt_set *igt_next_set(const struct igt *igt, const struct igt_set *set)
{
	const struct igt_link *link = (set ? &set->link : &igt->perf->sets)->next;
	if (link == &igt->perf->sets)
		return NULL;
	return (const void *)((const char *)link - offsetof(struct igt_set, link));
}

struct igt_counter igt_counter_at(const struct igt *igt, const struct igt_set *set, int index)
{
	const char *start = (const char *)set->counters + (size_t)index * igt->counter_size;
	const char *tail = start + igt->counter_size - sizeof(struct igt_counter_tail);
	return (struct igt_counter){ (const void *)start, (const void *)tail };
}

/* Numbers are checked before any pointer is followed, since in another layout those are junk. */
static bool is_laid_out_as_known(const struct igt *igt, const struct igt_set *set)
{
	if (set->time_offset != 0 || set->a_offset != set->clock_offset + 1 ||
	    set->c_offset != set->b_offset + 8 || set->perfcnt_offset != set->c_offset + 8 ||
	    set->perfcnt_offset > (int)ARRAY_LEN((struct igt_deltas){ 0 }.values))
		return false;
	for (int i = 0; i < set->counter_count; i++) {
		struct igt_counter counter = igt_counter_at(igt, set, i);
		if (counter.head->set != set || counter.tail->storage > IGT_STORAGE_BOOL32)
			return false;
	}
	return true;
}

/* The library tells no version. But each counter points back to its set, which shows their size. */
static bool find_layout(struct igt *igt)
{
	static const size_t sizes[] = { sizeof(struct igt_counter_1_27),
					sizeof(struct igt_counter_1_28) };
	for (size_t i = 0; i < ARRAY_LEN(sizes); i++) {
		igt->counter_size = sizes[i];
		const struct igt_set *set = igt_next_set(igt, NULL);
		while (set && is_laid_out_as_known(igt, set))
			set = igt_next_set(igt, set);
		if (!set)
			return true;
	}
	return false;
}

/* IGT 1.27 leaks each set's registers when it frees them, so a chip's sets are made only once. */
static const struct igt_perf *make_once(igt_create_function create, const struct igt_chip *chip)
{
	struct made {
		const struct igt_perf *perf;
		struct igt_chip chip;
	};
	static struct array all;
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	const struct igt_perf *perf = NULL;
	pthread_mutex_lock(&lock);
	array_for_each(const struct made, made, &all) {
		if (made->chip.device_id == chip->device_id &&
		    made->chip.revision == chip->revision &&
		    memcmp(made->chip.topology.bytes, chip->topology.bytes,
			   sizeof(chip->topology)) == 0)
			perf = made->perf;
	}
	/* Only the equations of times and clock rates need the frequencies, and none is used. */
	if (!perf &&
	    (perf = create(chip->device_id, chip->revision, 0, 0, 0, &chip->topology.info)))
		array_append(&all, &(struct made){ perf, *chip }, sizeof(struct made));
	pthread_mutex_unlock(&lock);
	return perf;
}

const struct igt_failure *igt_init(struct igt *igt, const struct igt_chip *chip)
{
	*igt = (struct igt){ 0 };
	void *library = dlopen(IGT_LIBRARY, RTLD_LAZY | RTLD_NODELETE);
	if (!library)
		return &not_loaded;
	igt_create_function create = (igt_create_function)dlsym(library, "intel_perf_for_devinfo");
	igt->subtract = (igt_subtract_function)dlsym(library, "intel_perf_accumulate_reports");
	dlclose(library);
	if (!create || !igt->subtract)
		return &unknown_layout;

	if (!fits_library(&chip->topology.info) || !(igt->perf = make_once(create, chip)))
		return &unknown_chip;
	bool is_known = igt->perf->device.device_id == chip->device_id && find_layout(igt);
	return is_known ? NULL : &unknown_layout;
}

double igt_evaluate(const struct igt *igt, struct igt_counter counter,
		    const struct igt_deltas *deltas)
{
	const struct igt_counter_tail *tail = counter.tail;
	if (tail->storage == IGT_STORAGE_DOUBLE || tail->storage == IGT_STORAGE_FLOAT)
		return tail->read_real(igt->perf, counter.head->set, deltas->values);
	return (double)tail->read_integer(igt->perf, counter.head->set, deltas->values);
}
