/*
 * How many records one user's apps may still deliver. Each kind has its own allowance, so that
 * passes use up nothing that frames need.
 */
#ifndef DAEMON_FRAMES_BUDGET_H
#define DAEMON_FRAMES_BUDGET_H

#include "base/frame.h"

/* All zeros is a budget that the first refill fills. */
struct frame_budget {
	uint32_t records[FRAME_KIND_COUNT];
	int64_t refilled_ms;
};

void frame_budget_refill(struct frame_budget *budget, int64_t now_ns);

/* Returns false if that kind's allowance is used up. */
bool frame_budget_spend(struct frame_budget *budget, enum frame_kind kind);

#endif
