/* When a flight recorder saves its history. docs/flight-recorder.md has the syntax. */
#ifndef DAEMON_RECORDING_RULES_H
#define DAEMON_RECORDING_RULES_H

#include "base/array.h"
#include "base/frame.h"
#include "base/problem.h"
#include "probes/counter.h"

#define MAX_RULES 64
#define RULE_TEXT_MAX 200

enum rule_kind {
	RULE_COUNTER,
	RULE_FRAME,
	RULE_FRAME_GPU,
	RULE_RESET,
	RULE_STALL,
};

struct rule {
	enum rule_kind kind;
	char text[RULE_TEXT_MAX + 1];
	char subject[RULE_TEXT_MAX + 1];
	char unit[16]; /* as typed after the number */
	bool is_above;
	bool allows_equal;
	double threshold;         /* as typed; for frames, in ns */
	int64_t overdue_since_ns; /* the start of the latest frame that fired before it ended */
	int64_t overdue_fired_ns;
	bool is_bound;
};

struct rules {
	struct array rules;       /* struct rule; add them all before binding any */
	int64_t after_ns;         /* how long an incident goes on */
	int64_t excused_until_ns; /* frames that began before, as across a suspend, fire no rule */
};

/* A rule applied to one counter of one GPU. */
struct rule_check {
	const struct rule *rule;
	double threshold;
	bool holds;
};

bool rules_add(struct rules *rules, const char *text, struct problem *problem);
void rules_finish(struct rules *rules);

/* Adds a struct rule_check for each rule that names the counter, in a unit that suits it. */
void rules_bind(struct rules *rules, const struct counter_spec *counter, struct array *checks);

bool rules_need_frames(const struct rules *rules);

/* These return the rule that fires, or NULL. A counter's rule fires when it comes to hold. */
const struct rule *rules_find(const struct rules *rules, enum rule_kind kind);
const struct rule *rule_check_value(struct rule_check *check, double value);
const struct rule *rules_check_frame(const struct rules *rules, const struct frame *frame);
const struct rule *rules_check_unfinished(struct rules *rules, int64_t since_ns, int64_t now_ns);

#endif
