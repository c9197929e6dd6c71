/*
 * Every JSON document goes through json-c, and every string from outside through json_text. These
 * functions exit when memory runs out, where json-c would leave a value out.
 */
#ifndef METRICS_JSON_H
#define METRICS_JSON_H

#include <json-c/json.h>
#include <stdio.h>

#include "base/table.h"

/* A string made valid UTF-8, or null for NULL. */
struct json_object *json_text(const char *text);

/* The shortest text that reads back as the same number, or null if it is not finite. */
struct json_object *json_number(double value);

struct json_object *json_integer(int64_t value);

void json_append(struct json_object *list, struct json_object *value);

/* These keep the key's pointer, so it must outlive the document. */
void json_put(struct json_object *object, const char *key, struct json_object *value);
void json_put_flag(struct json_object *object, const char *key, bool value);
void json_put_integer(struct json_object *object, const char *key, int64_t value);
void json_put_number(struct json_object *object, const char *key, double value);
void json_put_text(struct json_object *object, const char *key, const char *text);
struct json_object *json_put_object(struct json_object *parent, const char *key);

/* The list is made if it is not there yet. A row is a new object at its end. */
struct json_object *json_put_list(struct json_object *parent, const char *key);
struct json_object *json_put_row(struct json_object *parent, const char *key);

/*
 * Keeps only the text of a list's last row, in a tenth of the memory. It can then only be printed.
 */
void json_compact_last_row(struct json_object *parent, const char *key);

/* Characters that a terminal would act on are escaped, and for a script element "<" too. */
void json_write(struct json_object *document, bool is_in_html, FILE *out);

/* Prints a document on one line, and frees it. */
void json_print(struct json_object *document, FILE *out);

/* An array with an object per row, keyed by the titles. An empty number is null. */
struct json_object *json_from_table(const struct table *table);

#endif
