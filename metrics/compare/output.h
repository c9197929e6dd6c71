/* Assessments for people and for programs. docs/compare.md describes the formats. */
#ifndef METRICS_COMPARE_OUTPUT_H
#define METRICS_COMPARE_OUTPUT_H

#include <stdio.h>

#include "metrics/compare/assessment.h"
#include "metrics/json.h"

/* Without `in_full`, only headlines are listed. */
void assessment_print_text(const struct assessment *assessment, bool in_full, FILE *out);
void assessment_print_judgements(const struct assessment *assessment, FILE *out);
void assessment_print_markdown(const struct assessment *assessment, bool in_full, FILE *out);

/* Each makes one document of an array of struct assessment. */
void assessments_print_junit(const struct array *assessments, FILE *out);
void assessments_print_page(const struct array *assessments, bool in_full, FILE *out);

void comparison_print_csv(const struct comparison *comparison, FILE *out);

/* The caller owns the result. */
struct json_object *assessment_to_json(const struct assessment *assessment);

/* Adds `scene`, `outcome` and `rules`. */
void assessment_put_outcome(struct json_object *document, const struct assessment *assessment);

#endif
