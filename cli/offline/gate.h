/* What `summary` and `compare` share when they judge. */
#ifndef CLI_OFFLINE_GATE_H
#define CLI_OFFLINE_GATE_H

#include "cli/verb.h"
#include "metrics/compare/assessment.h"

/* --scenes and --format. */
extern const struct verb_option gate_options[];

/* Adds a struct compare_rule for each --fail-if. */
bool gate_parse_rules(const struct call *call, bool are_budgets, struct array *rules,
		      struct problem *problem);

/* Prints what covers all of the struct assessment, and frees them. Returns the exit status. */
int gate_conclude(const struct call *call, struct array *assessments);

#endif
