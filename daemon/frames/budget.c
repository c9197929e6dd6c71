#include "daemon/frames/budget.h"

#include "base/clock.h"
#include "base/util.h"

/* Passes are allowed 1,000 a frame at 60 frames a second, which is about 8 MB in a trace. */
static const int64_t records_per_ms[FRAME_KIND_COUNT] = {
	[FRAME_KIND_FRAME] = 20,
	[FRAME_KIND_SUBMISSION] = 20,
	[FRAME_KIND_PASS] = 60,
	[FRAME_KIND_DISPATCH] = 60,
};

#define RECORDS_AT_ONCE 32768

void frame_budget_refill(struct frame_budget *budget, int64_t now_ns)
{
	int64_t now_ms = now_ns / NS_PER_MS;
	for (size_t kind = 0; kind < FRAME_KIND_COUNT; kind++) {
		int64_t earned = (now_ms - budget->refilled_ms) * records_per_ms[kind];
		budget->records[kind] =
			(uint32_t)MIN(budget->records[kind] + earned, RECORDS_AT_ONCE);
	}
	budget->refilled_ms = now_ms;
}

bool frame_budget_spend(struct frame_budget *budget, enum frame_kind kind)
{
	if (budget->records[kind] == 0)
		return false;
	budget->records[kind]--;
	return true;
}
