#include "metrics/compare/warnings.h"

static void add_failures(struct array *warnings, const struct compared_runs *side)
{
	array_for_each(const struct compared_run, run, &side->runs) {
		if (run->setup.failure)
			array_add_pointer(warnings,
					  xasprintf("In %s, %s.", run->path, run->setup.failure));
		else if (run->setup.is_cut_short)
			array_add_pointer(warnings, xasprintf("%s is cut short.", run->path));
	}
}

static void add_differences(struct array *warnings, const struct comparison *comparison,
			    enum setup_part part)
{
	const char *name = setup_part_names[part], *texts[SIDE_COUNT];
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct compared_run *first = comparison_first_with(comparison, side, part);
		const struct compared_run *odd = comparison_odd_run(comparison, side, part);
		texts[side] = first ? first->setup.parts[part] : NULL;
		if (first && odd)
			array_add_pointer(
				warnings,
				xasprintf("The runs of %s differ in the %s: %s, but %s in %s.",
					  comparison->sides[side].path, name, texts[side],
					  odd->setup.parts[part], odd->path));
	}
	if (texts[SIDE_OLD] && texts[SIDE_NEW] && strcmp(texts[SIDE_OLD], texts[SIDE_NEW]) != 0)
		array_add_pointer(
			warnings,
			xasprintf("The sides differ in the %s: old has %s, and new has %s.", name,
				  texts[SIDE_OLD], texts[SIDE_NEW]));
}

static void add_throttling(struct array *warnings, const struct comparison *comparison)
{
	size_t old = comparison_count_finding(comparison, SIDE_OLD, "throttling");
	size_t new = comparison_count_finding(comparison, SIDE_NEW, "throttling");
	size_t old_runs = comparison_run_count(comparison, SIDE_OLD);
	size_t new_runs = comparison_run_count(comparison, SIDE_NEW);
	if (old * new_runs != new *old_runs)
		array_add_pointer(warnings, xasprintf("The sides differ in throttling: %zu of %zu "
						      "old runs had it, and %zu of %zu new.",
						      old, old_runs, new, new_runs));
}

struct array warnings_list(const struct comparison *comparison)
{
	struct array warnings = { 0 };
	add_failures(&warnings, &comparison->sides[SIDE_NEW]);
	add_failures(&warnings, &comparison->sides[SIDE_OLD]);
	for (enum setup_part part = 0; part < SETUP_PART_COUNT; part++)
		add_differences(&warnings, comparison, part);
	add_throttling(&warnings, comparison);
	return warnings;
}
