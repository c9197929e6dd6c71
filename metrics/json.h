/* Every JSON document goes through json-c, and every string from outside through json_text. */
#ifndef METRICS_JSON_H
#define METRICS_JSON_H

#include <json-c/json.h>
#include <stdio.h>

#include "base/table.h"

/* A string made valid UTF-8, or null for NULL. */
struct json_object *json_text(const char *text);

/* The shortest text that reads back as the same number, or null if it is not finite. */
struct json_object *json_number(double value);

void json_put_integer(struct json_object *object, const char *key, int64_t value);

/* Prints a document on one line, and frees it. */
void json_print(struct json_object *document, FILE *out);

/* An array with an object per row, keyed by the titles. An empty number is null. */
struct json_object *json_from_table(const struct table *table);

#endif
