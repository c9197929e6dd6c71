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

struct listing {
	struct array metrics; /* const struct compared_metric * */
	struct table table;   /* a row for each */
	bool has_intervals;
};

/* Without `in_full`, it has only the headlines. */
void listing_init(struct listing *listing, const struct comparison *comparison, bool in_full);
void listing_finish(struct listing *listing);

struct judgement_words {
	const char *outcome;
	char headline[320]; /* a true statement, so a pass never repeats its rule's condition */
	char figures[200];  /* may be empty, as may the reason */
	const char *reason;
};

struct judgement_words listing_word_judgement(const struct judgement *judgement);

#endif
