/* What a reader must know before the figures: failed runs, and how the sides' setups differ. */
#ifndef METRICS_COMPARE_WARNINGS_H
#define METRICS_COMPARE_WARNINGS_H

#include "metrics/compare/comparison.h"

/* Returns sentences, as char *. The caller frees them and the array. */
struct array warnings_list(const struct comparison *comparison);

#endif
