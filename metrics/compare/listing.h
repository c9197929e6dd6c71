/* The table and the sentences that every output for people has. */
#ifndef METRICS_COMPARE_LISTING_H
#define METRICS_COMPARE_LISTING_H

#include "base/table.h"
#include "metrics/compare/assessment.h"

struct listing_title {
	char text[1024];
};

/* Names the runs, and the scene if it has one. */
struct listing_title listing_title(const struct assessment *assessment);

/* Returns const struct compared_metric *. Without `in_full`, only the headlines. */
struct array listing_choose_metrics(const struct comparison *comparison, bool in_full);

bool listing_has_intervals(const struct comparison *comparison);

/* Initializes the table, with a row for each of those metrics. */
void listing_tabulate(struct table *table, const struct comparison *comparison,
		      const struct array *metrics);

struct judgement_words {
	const char *outcome;
	char headline[320]; /* a true statement, so a pass never repeats its rule's condition */
	char figures[200];  /* may be empty */
};

struct judgement_words listing_word_judgement(const struct judgement *judgement);

#endif
