#include "daemon/prometheus/series.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define COUNTER_SUFFIX "_total"

struct family {
	char *name;
	struct array text; /* char: its HELP and TYPE, and a line for each series */
};

/* One byte that is not UTF-8 would make node_exporter drop the whole file. */
static void append_escaped(struct array *text, const char *value, const char *special)
{
	char *copy = xstrdup(value);
	text_make_printable(copy);
	for (const char *letter = copy; *letter; letter++) {
		if (strchr(special, *letter))
			array_append_text(text, "\\");
		array_append(text, letter, 1);
	}
	free(copy);
}

void labels_add(struct array *labels, const char *name, const char *value)
{
	if (!value || !value[0])
		return;
	array_append_text(labels, labels->size ? "," : "");
	array_append_text(labels, name);
	array_append_text(labels, "=\"");
	append_escaped(labels, value, "\\\"");
	array_append_text(labels, "\"");
}

/* From the end, since the families with many series, those of processes, come last. */
static struct family *find_family(const struct array *list, const char *name)
{
	struct family *families = list->data;
	for (size_t i = array_count(list, struct family); i-- > 0;) {
		if (strcmp(families[i].name, name) == 0)
			return &families[i];
	}
	return NULL;
}

static struct family *add_family(struct array *list, const char *name, const char *help)
{
	struct family *family = array_add(list, sizeof(*family));
	family->name = xstrdup(name);
	const char *last_word = strrchr(name, '_');
	bool is_counter = last_word && strcmp(last_word, COUNTER_SUFFIX) == 0;
	array_append_text(&family->text, "# HELP gputap_");
	array_append_text(&family->text, name);
	array_append_text(&family->text, " ");
	append_escaped(&family->text, help, "\\");
	array_append_text(&family->text, "\n# TYPE gputap_");
	array_append_text(&family->text, name);
	array_append_text(&family->text, is_counter ? " counter\n" : " gauge\n");
	return family;
}

void prometheus_add(struct array *list, const char *name, const struct array *labels, double value,
		    const char *help_format, ...)
{
	struct family *family = find_family(list, name);
	if (!family) {
		va_list arguments;
		va_start(arguments, help_format);
		char *help = xvasprintf(help_format, arguments);
		va_end(arguments);
		family = add_family(list, name, help);
		free(help);
	}

	array_append_text(&family->text, "gputap_");
	array_append_text(&family->text, name);
	if (labels && labels->size) {
		array_append_text(&family->text, "{");
		array_append(&family->text, labels->data, labels->size);
		array_append_text(&family->text, "}");
	}
	char number[32];
	format_into(number, sizeof(number), " %.15g\n", value);
	array_append_text(&family->text, number);
}

void prometheus_print(struct array *list, FILE *out)
{
	array_for_each(struct family, family, list) {
		fwrite(family->text.data, 1, family->text.size, out);
		free(family->name);
		array_finish(&family->text);
	}
	array_finish(list);
}
