/*
 * Usage: list_system ROOT. Prints the counters that are not a GPU's, which `gputap list` leaves
 * out, as rows of docs/counters.md. The probes are told that Android's services are there.
 */
#include <stdio.h>

#include "probes/probe.h"

bool wrap_dumpsys_is_open(void) __asm__("__wrap_dumpsys_is_open");

bool wrap_dumpsys_is_open(void)
{
	return true;
}

static void print_counter(const struct source *source, const struct counter *counter)
{
	const struct counter_spec *spec = &counter->spec;
	const char *scope = spec->flags & COUNTER_PER_PROCESS ? " (by process)" : "";
	char unit[48];
	unit_format_packed(unit, sizeof(unit), spec->unit);
	printf("| %s%s | `%s` | %s | %s | %s |\n", spec->name,
	       counter_is_per_thread(counter) ? " (by thread)" : scope,
	       counter_key_of_name(spec->name).text, unit, source->name, spec->description);
}

int main(int argc, char **argv)
{
	if (argc != 2 || !root_set(argv[1], &(struct problem){ 0 }))
		return 2;
	struct array sources = { 0 };
	probes_attach_system(&sources);
	array_for_each(struct source *, source, &sources) {
		array_for_each(struct counter *, counter, &(*source)->counters)
			print_counter(*source, *counter);
	}
	sources_finish(&sources);
	return 0;
}
