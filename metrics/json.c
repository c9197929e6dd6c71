#include "metrics/json.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"

struct json_object *json_text(const char *text)
{
	if (!text)
		return NULL;
	char *valid = xstrdup(text);
	text_make_utf8(valid);
	struct json_object *string = json_object_new_string(valid);
	free(valid);
	return string;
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
	return json_object_new_double_s(value, text);
}

void json_put_integer(struct json_object *object, const char *key, int64_t value)
{
	json_object_object_add(object, key, json_object_new_int64(value));
}

void json_print(struct json_object *document, FILE *out)
{
	fprintf(out, "%s\n",
		json_object_to_json_string_ext(document, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(document);
}

struct json_object *json_from_table(const struct table *table)
{
	struct json_object *rows = json_object_new_array();
	for (size_t row = 0; row < table_row_count(table); row++) {
		struct json_object *object = json_object_new_object();
		for (size_t i = 0; i < table->column_count; i++) {
			const struct table_column *column = &table->columns[i];
			const char *cell = table_cell(table, row, i);
			json_object_object_add(object, column->title,
					       column->is_number ? json_tokener_parse(cell)
								 : json_text(cell));
		}
		json_object_array_add(rows, object);
	}
	return rows;
}
