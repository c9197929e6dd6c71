/*
 * Usage: try_formulas ROOT. Attaches the probes to a fake tree, and prints a line for each formula
 * that they offer or define: 1 if the chip has all that it names or else 0, a tab, what it is for,
 * a tab, and the formula.
 */
#include <stdio.h>

#include "probes/probe.h"

bool real_define(struct source *source, const char *name,
		 const char *text) __asm__("__real_source_define");
bool wrap_define(struct source *source, const char *name,
		 const char *text) __asm__("__wrap_source_define");
size_t real_add_counters(struct source *source, const struct counter_spec *specs,
			 size_t count) __asm__("__real_source_add_counters");
size_t wrap_add_counters(struct source *source, const struct counter_spec *specs,
			 size_t count) __asm__("__wrap_source_add_counters");

bool wrap_define(struct source *source, const char *name, const char *text)
{
	bool compiles = real_define(source, name, text);
	printf("%d\t%s\t%s\n", compiles, name, text);
	return compiles;
}

/* A definition is tried even if a better source has taken the counter's name. */
size_t wrap_add_counters(struct source *source, const struct counter_spec *specs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		printf("%d\t%s\t%s\n", real_define(source, "(tried)", specs[i].formula),
		       specs[i].name, specs[i].formula);
	return real_add_counters(source, specs, count);
}

int main(int argc, char **argv)
{
	if (argc != 2 || !root_set(argv[1], &(struct problem){ 0 }))
		return 2;
	struct array identities = { 0 };
	probes_discover(&identities);
	array_for_each(const struct gpu_identity, identity, &identities) {
		struct gpu *gpu = gpu_create(0, identity);
		probes_attach(gpu);
		gpu_destroy(gpu);
	}
	array_finish(&identities);
	return 0;
}
