#include "tests/support/adreno_model.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/util.h"
#include "tests/support/fake_device.h"

struct listed_rate {
	unsigned group, countable;
	struct model_rate rate;
};

static struct model_group groups[MODEL_GROUPS];
static struct array rates;

/* Lines read "group ID SLOTS NAME" and "rate GROUP COUNTABLE POWERED WORKED...", by scene. */
static void load(void)
{
	static bool is_loaded;
	if (is_loaded)
		return;
	is_loaded = true;

	char line[PATH_MAX];
	format_into(line, sizeof(line), "%s/adreno.txt", getenv("FAKE_ROOT"));
	FILE *file = fopen(line, "re");
	if (!file)
		abort();
	while (fgets(line, sizeof(line), file)) {
		char *at = line + strcspn(line, " ");
		unsigned id = (unsigned)strtoul(at, &at, 10) % MODEL_GROUPS;
		unsigned number = (unsigned)strtoul(at, &at, 10);
		if (line[0] == 'g') {
			groups[id].slots = MIN(number, MODEL_MAX_SLOTS);
			format_into(groups[id].name, sizeof(groups[id].name), "%.*s",
				    (int)strcspn(at + 1, "\n"), at + 1);
		} else {
			struct listed_rate listed = { id, number, .rate.powered = strtod(at, &at) };
			for (unsigned scene = 0; scene < MODEL_SCENES; scene++)
				listed.rate.worked[scene] = strtod(at, &at);
			array_append(&rates, &listed, sizeof(listed));
		}
	}
	fclose(file);
}

const struct model_group *model_group(unsigned id)
{
	load();
	return &groups[id];
}

struct model_rate model_rate(unsigned group, unsigned countable)
{
	load();
	array_for_each(const struct listed_rate, listed, &rates) {
		if (listed->group == group && listed->countable == countable)
			return listed->rate;
	}
	return (struct model_rate){ 0 };
}

struct load_change {
	int64_t time_ns;
	int64_t percent; /* negative while suspended */
	int64_t scene;
	double speed;
};

/* The test appends to $FAKE_ROOT/loads and then raises a cell, so no news costs no system call. */
static const struct array *load_changes(void)
{
	static struct array changes;
	static volatile int64_t *count;
	if (!count)
		count = fake_cell("load_changes");
	if ((size_t)*count == array_count(&changes, struct load_change))
		return &changes;

	char path[PATH_MAX];
	format_into(path, sizeof(path), "%s/loads", getenv("FAKE_ROOT"));
	FILE *file = fopen(path, "rbe");
	if (!file || fseek(file, (long)changes.size, SEEK_SET) != 0)
		abort();
	for (struct load_change change; fread(&change, sizeof(change), 1, file) == 1;)
		array_append(&changes, &change, sizeof(change));
	fclose(file);
	return &changes;
}

struct model_load model_load_at(int64_t time_ns)
{
	static size_t current;
	const struct array *all = load_changes();
	const struct load_change *changes = all->data;
	size_t count = array_count(all, struct load_change);
	while (current + 1 < count && changes[current + 1].time_ns <= time_ns)
		current++;
	return (struct model_load){
		.share = (double)MAX(changes[current].percent, 0) / 100,
		.speed = changes[current].speed,
		.scene = (unsigned)changes[current].scene,
		.is_suspended = changes[current].percent < 0,
		.until_ns = current + 1 < count ? changes[current + 1].time_ns : INT64_MAX,
	};
}

void model_run(struct model_time *time, struct model_load load, double seconds)
{
	time->powered += seconds * load.speed;
	time->worked[load.scene] += seconds * load.speed * load.share;
	time->scenes = MAX(time->scenes, load.scene + 1);
}

void model_scramble(struct model_time *time)
{
	model_run(time, (struct model_load){ .share = 1, .speed = 1 }, 1000);
}
