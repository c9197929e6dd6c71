/* What the outputs print: a comparison of whole runs or of one scene, with its judgements. */
#ifndef METRICS_COMPARE_ASSESSMENT_H
#define METRICS_COMPARE_ASSESSMENT_H

#include "metrics/compare/judgement.h"

/* All zeros but for the sides' paths is an empty one. It owns its texts. */
struct assessment {
	char *scene;   /* or NULL */
	char *verdict; /* of a budget's one run, or NULL */
	struct comparison comparison;
	struct array warnings;   /* char * */
	struct array judgements; /* struct judgement */
};

/* `rules` are struct compare_rule, and are judged `repeats` times in all, once for each scene. */
void assessment_judge(struct assessment *assessment, const struct array *rules, size_t repeats);

/* Turns each pass into "cannot tell", for that reason. */
void assessment_doubt(struct assessment *assessment, const char *reason);

enum outcome assessment_outcome(const struct assessment *assessment);

void assessment_finish(struct assessment *assessment);

#endif
