/* Which part of a full GPU held up the rest, by the vendors' methods. */
#ifndef METRICS_ANALYSES_LIMIT_H
#define METRICS_ANALYSES_LIMIT_H

#include "base/role.h"

enum limit {
	LIMIT_NONE, /* the counters that any answer needs are missing */
	LIMIT_ARITHMETIC,
	LIMIT_TEXTURE,
	LIMIT_VARYING,
	LIMIT_LOAD_STORE,
	LIMIT_GEOMETRY,
	LIMIT_BANDWIDTH,
	LIMIT_OCCUPANCY,
	LIMIT_TENSOR,
	LIMIT_DEPENDENCIES,
	LIMIT_UNCLEAR,
	LIMIT_COUNT,
};

#define LIMIT_MOST_EVIDENCE 5

struct limit_diagnosis {
	enum limit limit;
	enum role evidence[LIMIT_MOST_EVIDENCE]; /* some may be ROLE_NONE, or have no reading */
};

/* `of` has a reading for each role, in the role's unit. It is NaN if missing, and for ROLE_NONE. */
struct limit_diagnosis limit_diagnose(const double *of);

#endif
