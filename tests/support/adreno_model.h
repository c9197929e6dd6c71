/*
 * The Adreno behind the fake KGSL and msm drivers. It knows nothing of gputap's tables: the test
 * lists the groups and each countable's rate in $FAKE_ROOT/adreno.txt. See fake_adreno.py.
 */
#ifndef TESTS_SUPPORT_ADRENO_MODEL_H
#define TESTS_SUPPORT_ADRENO_MODEL_H

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

#define MODEL_GROUPS 0x37
#define MODEL_MAX_SLOTS 32
#define MODEL_SCENES 12

struct model_group {
	char name[16];
	unsigned slots; /* 0 if the chip lacks the group */
};

/*
 * Seconds that the clock ran, and seconds of work on each scene, since the counters were last
 * wiped. A second at half the usual clock counts as half.
 */
struct model_time {
	double powered;
	double worked[MODEL_SCENES];
	unsigned scenes; /* those from this number on have had no work */
};

/* What a countable gains in each of those seconds. */
struct model_rate {
	double powered;
	double worked[MODEL_SCENES];
};

const struct model_group *model_group(unsigned id);

/* 0 for a countable that the test did not list. */
struct model_rate model_rate(unsigned group, unsigned countable);

/* What the test asked of the GPU for a stretch of time. */
struct model_load {
	double share; /* of the time that it works */
	double speed; /* 1 at the usual clock */
	unsigned scene;
	bool is_suspended;
	int64_t until_ns;
};

/*
 * The load from this moment on, however late the driver comes to ask. So a burst between two calls
 * happens too. Moments must not go back.
 */
struct model_load model_load_at(int64_t time_ns);

void model_run(struct model_time *time, struct model_load load, double seconds);

/* Registers come back from a reset holding anything at all. */
void model_scramble(struct model_time *time);

static inline uint64_t model_total(const struct model_rate *rate, const struct model_time *time)
{
	double total = rate->powered * time->powered;
	for (unsigned scene = 0; scene < time->scenes; scene++)
		total += rate->worked[scene] * time->worked[scene];
	return (uint64_t)total;
}

#pragma GCC visibility pop

#endif
