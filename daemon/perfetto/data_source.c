#include "daemon/perfetto/data_source.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "daemon/encoder/descriptor.h"
#include "daemon/perfetto/port.h"
#include "protos/message.h"
#include "protos/optional.h"

#define MAX_DESCRIPTOR_BYTES (PORT_MAX_FRAME_BYTES - 4096)
#define MAX_NAMES 1000

/* Gives an array of struct counter_choice, with those that can be GPU counter tracks. */
static struct array choose(struct inventory *inventory, const char *pattern)
{
	Gputap__Settings settings = GPUTAP__SETTINGS__INIT;
	settings.counters = (char *)pattern;
	struct counter_selection selection;
	selection_init(&selection, &settings, inventory);
	struct array chosen = { 0 }, usable = { 0 };
	selection_choose_all(&selection, &chosen);
	array_for_each(const struct counter_choice, choice, &chosen) {
		if (choice_is_gpu_series(choice))
			array_append(&usable, choice, sizeof(*choice));
	}
	array_finish(&chosen);
	selection_finish(&selection);
	return usable;
}

static Perfetto__GpuCounterDescriptor *describe_counters(struct pool *pool,
							 struct inventory *inventory)
{
	struct array choices = choose(inventory, "*");
	size_t all_count = array_count(&choices, struct counter_choice), count = all_count;
	Perfetto__GpuCounterDescriptor *descriptor = descriptor_build(pool, &choices);
	while (protobuf_c_message_get_packed_size(&descriptor->base) > MAX_DESCRIPTOR_BYTES) {
		count = count * 15 / 16;
		choices.size = count * sizeof(struct counter_choice);
		descriptor = descriptor_build(pool, &choices);
	}
	if (count < all_count)
		log_info("traced has room to list %zu of %zu counters; choose the others by name",
			 count, all_count);
	array_finish(&choices);
	return descriptor;
}

Perfetto__DataSource *data_source_describe(struct pool *pool, struct inventory *inventory,
					   const char *name)
{
	Perfetto__DataSource *source = pool_alloc(pool, 1, sizeof(*source));
	perfetto__data_source__init(source);
	source->name = (char *)name;
	source->gpu_counter_descriptor = describe_counters(pool, inventory);
	SET_OPTIONAL(source, id, 1);
	SET_OPTIONAL(source, will_notify_on_start, true);
	SET_OPTIONAL(source, will_notify_on_stop, true);
	SET_OPTIONAL(source, handles_incremental_state_clear, true);
	return source;
}

static void note_unknown(struct problem *problem, const char *what)
{
	size_t length = strlen(problem->text);
	format_into(problem->text + length, sizeof(problem->text) - length, "%s %s",
		    length ? "," : "no counter matches", what);
}

static void keep_known_ids(struct inventory *inventory, Perfetto__GpuCounterConfig *config,
			   struct problem *problem)
{
	struct array choices = choose(inventory, "*");
	size_t kept = 0;
	for (size_t i = 0; i < config->n_counter_ids; i++) {
		uint32_t id = config->counter_ids[i];
		bool is_known = false;
		array_for_each(const struct counter_choice, choice, &choices)
			is_known |= choice->id == id;
		if (is_known) {
			config->counter_ids[kept++] = id;
		} else {
			char text[16];
			format_into(text, sizeof(text), "id %u", id);
			note_unknown(problem, text);
		}
	}
	config->n_counter_ids = kept;
	array_finish(&choices);
}

/* Returns them as Settings.counters has them, for the caller to free, or NULL if there are none. */
static char *join_known_names(struct inventory *inventory, const Perfetto__GpuCounterConfig *config,
			      struct problem *problem)
{
	struct array list = { 0 };
	for (size_t i = 0; i < config->n_counter_names; i++) {
		char *name = text_trim(config->counter_names[i]);
		text_make_utf8(name);
		char quoted[96];
		format_into(quoted, sizeof(quoted), "\"%.80s\"", name);
		for (char *comma; (comma = strchr(name, ','));)
			*comma = '?';

		struct array choices = choose(inventory, name);
		if (name[0] && choices.size) {
			array_append_text(&list, name);
			array_append_text(&list, ",");
		} else {
			note_unknown(problem, quoted);
		}
		array_finish(&choices);
	}
	if (list.size)
		((char *)list.data)[list.size - 1] = '\0';
	return list.data;
}

static Gputap__Settings *make_settings(struct inventory *inventory,
				       Perfetto__GpuCounterConfig *config, struct problem *problem)
{
	Gputap__Settings settings = GPUTAP__SETTINGS__INIT;
	uint64_t period_ns = MIN(config->counter_period_ns, (uint64_t)MAX_PERIOD_NS);
	if (period_ns)
		SET_OPTIONAL(&settings, period_ns, MAX((int64_t)period_ns, MIN_PERIOD_NS));

	keep_known_ids(inventory, config, problem);
	settings.counter_ids = config->counter_ids;
	settings.n_counter_ids = config->n_counter_ids;
	settings.counters = join_known_names(inventory, config, problem);

	bool has_nothing_left = problem->text[0] && !settings.counters && !settings.n_counter_ids;
	Gputap__Settings *copy = has_nothing_left ? NULL : message_copy(&settings.base);
	free(settings.counters);
	return copy;
}

Gputap__Settings *data_source_read_config(struct inventory *inventory,
					  const Perfetto__DataSourceConfig *config,
					  struct problem *problem)
{
	*problem = (struct problem){ 0 };
	Gputap__Settings *settings = NULL;
	Perfetto__GpuCounterConfig *wanted = perfetto__gpu_counter_config__unpack(
		NULL, config->gpu_counter_config.len, config->gpu_counter_config.data);
	if (!wanted)
		problem_set(problem, true, "gpu_counter_config is damaged");
	else if (wanted->n_counter_names > MAX_NAMES)
		problem_set(problem, true, "more than %d counters are named", MAX_NAMES);
	else
		settings = make_settings(inventory, wanted, problem);
	message_destroy(wanted);
	return settings;
}
