/* Each line as a rule of the flight recorder, and as one of --fail-if. */
#include <stdlib.h>
#include <string.h>

#include "daemon/recording/rules.h"
#include "metrics/compare/rule.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct counter_spec counters[] = {
		{ .name = NAME_TEMPERATURE, .unit = UNIT_CELSIUS },
		{ .name = NAME_POWER, .unit = UNIT_WATT },
		{ .name = NAME_READ_BANDWIDTH, .unit = UNIT_BYTE | PER(UNIT_SECOND) },
	};
	char *text = strndup((const char *)data, size), *rest = text;
	struct watch_rules rules = { 0 };
	for (const char *line; (line = strsep(&rest, "\n"));) {
		rules_add(&rules, line, &(struct problem){ 0 });
		struct compare_rule rule;
		if (rule_parse(line, size % 2, &rule, &(struct problem){ 0 }))
			rule_find_metric(&rule, &(struct comparison){ 0 });
	}

	struct array checks = { 0 };
	for (size_t i = 0; i < sizeof(counters) / sizeof(counters[0]); i++)
		rules_bind(&rules, &counters[i], i, &checks);
	array_for_each(struct rule_check, check, &checks) {
		/* A value that stays as it is fires once at most. */
		bool is_early = rule_check_value(check, 90, 1) && check->rule->for_ns;
		rule_check_value(check, 90, INT64_MAX - 1);
		if (is_early || rule_check_value(check, 90, INT64_MAX))
			abort();
	}
	rules_check_frame(&rules, &(struct frame){ .cpu_begin_ns = 1, .interval_ns = 1000000 });
	rules_check_unfinished(&rules, 0, 1, 1000000000);

	array_finish(&checks);
	rules_finish(&rules);
	free(text);
	return 0;
}
