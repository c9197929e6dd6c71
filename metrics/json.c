#include "metrics/json.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

struct json_object *json_text(const char *text)
{
	if (!text)
		return NULL;
	char *valid = xstrdup(text);
	text_make_utf8(valid);
	struct json_object *string = or_exit(json_object_new_string(valid));
	free(valid);
	return string;
}

struct json_object *json_integer(int64_t value)
{
	return or_exit(json_object_new_int64(value));
}

struct json_object *json_number(double value)
{
	if (!isfinite(value))
		return NULL;
	char text[32];
	for (int digits = 15; digits <= 17; digits++) {
		format_into(text, sizeof(text), "%.*g", digits, value);
		if (strtod(text, NULL) == value)
			break;
	}
	return or_exit(json_object_new_double_s(value, text));
}

void json_append(struct json_object *list, struct json_object *value)
{
	if (json_object_array_add(list, value) < 0)
		exit_out_of_memory();
}

void json_put(struct json_object *object, const char *key, struct json_object *value)
{
	if (json_object_object_add_ex(object, key, value, JSON_C_OBJECT_ADD_CONSTANT_KEY) < 0)
		exit_out_of_memory();
}

void json_put_flag(struct json_object *object, const char *key, bool value)
{
	json_put(object, key, or_exit(json_object_new_boolean(value)));
}

void json_put_integer(struct json_object *object, const char *key, int64_t value)
{
	json_put(object, key, json_integer(value));
}

void json_put_number(struct json_object *object, const char *key, double value)
{
	json_put(object, key, json_number(value));
}

void json_put_text(struct json_object *object, const char *key, const char *text)
{
	json_put(object, key, json_text(text));
}

struct json_object *json_put_object(struct json_object *parent, const char *key)
{
	struct json_object *object = or_exit(json_object_new_object());
	json_put(parent, key, object);
	return object;
}

struct json_object *json_put_list(struct json_object *parent, const char *key)
{
	struct json_object *list = json_object_object_get(parent, key);
	if (!list)
		json_put(parent, key, list = or_exit(json_object_new_array()));
	return list;
}

struct json_object *json_put_row(struct json_object *parent, const char *key)
{
	struct json_object *row = or_exit(json_object_new_object());
	json_append(json_put_list(parent, key), row);
	return row;
}

/* malloc can set errno on its way to success, so ENOMEM alone proves nothing. */
static bool can_allocate(size_t size)
{
	void *volatile memory = malloc(size);
	bool has_memory = memory != NULL;
	free(memory);
	return has_memory;
}

static const char *serialize(struct json_object *value)
{
	/* json-c leaves out what it has no memory to print, and says so only through errno. */
	errno = 0;
	const char *text = json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
	if (!text || (errno == ENOMEM && !can_allocate(2 * strlen(text))))
		exit_out_of_memory();
	return text;
}

void json_compact_last_row(struct json_object *parent, const char *key)
{
	struct json_object *list = json_put_list(parent, key);
	size_t last = json_object_array_length(list) - 1;
	/* A number made this way prints as its text, whatever that is. */
	const char *text = serialize(json_object_array_get_idx(list, last));
	json_object_array_put_idx(list, last, or_exit(json_object_new_double_s(0, text)));
}

void json_write(struct json_object *document, bool is_in_html, FILE *out)
{
	const char *text = serialize(document);
	const char *written = text;
	for (; *text; text++) {
		/* Without a "<", no text can end an HTML element or start a comment. */
		uint32_t code = (unsigned char)*text;
		size_t length =
			code < 0x7f ? is_in_html && code == '<' : text_control_length(text, &code);
		if (length > 0) {
			fwrite(written, 1, (size_t)(text - written), out);
			fprintf(out, "\\u%04x", (unsigned)code);
			written = text + length;
		}
	}
	fputs(written, out);
}

void json_print(struct json_object *document, FILE *out)
{
	json_write(document, false, out);
	fputc('\n', out);
	json_object_put(document);
}

struct json_object *json_from_table(const struct table *table)
{
	struct json_object *rows = or_exit(json_object_new_array());
	for (size_t row = 0; row < table_row_count(table); row++) {
		struct json_object *object = or_exit(json_object_new_object());
		for (size_t i = 0; i < table->column_count; i++) {
			const struct table_column *column = &table->columns[i];
			const char *cell = table_cell(table, row, i);
			json_object_object_add(object, column->title,
					       column->is_number ? json_tokener_parse(cell)
								 : json_text(cell));
		}
		json_append(rows, object);
	}
	return rows;
}
