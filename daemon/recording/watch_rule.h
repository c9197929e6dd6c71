/* What a flight recorder's rule says. docs/flight-recorder.md has the grammar. */
#ifndef DAEMON_RECORDING_WATCH_RULE_H
#define DAEMON_RECORDING_WATCH_RULE_H

#include <stdint.h>

#include "base/problem.h"

#define RULE_TEXT_MAX 200

enum watch_rule_kind {
	RULE_COUNTER,
	RULE_FRAME,
	RULE_FRAME_GPU,
	RULE_RESET,
	RULE_STALL,
};

struct watch_rule {
	enum watch_rule_kind kind;
	char text[RULE_TEXT_MAX + 1];
	char subject[RULE_TEXT_MAX + 1]; /* what stands before the comparison */
	bool is_above;
	bool allows_equal;
	double threshold; /* as typed; for frames, in ns */
	char unit[16];    /* as typed after the number */
	int64_t for_ns;   /* how long a counter must stay past the threshold, or 0 */
};

bool watch_rule_parse(struct watch_rule *rule, const char *text, struct problem *problem);

#endif
