/* One figure of gputap's, held against what the load did. */
#ifndef CLI_SELFTEST_CHECK_H
#define CLI_SELFTEST_CHECK_H

#include <stdbool.h>

enum check_verdict {
	CHECK_RIGHT,
	CHECK_OFF,
	CHECK_DEAD,
	CHECK_NOT_JUDGED,
	CHECK_VERDICT_COUNT,
};

/* A number that is not known is NaN. */
struct check {
	const char *key, *name, *unit;
	const char *work;
	double expected, least, most;
	double measured; /* less `idle` */
	double idle;     /* what the system adds without the load */
	enum check_verdict verdict;
	const char *reason; /* may be NULL, if it was judged */
};

static inline bool check_is_wrong(const struct check *check)
{
	return check->verdict == CHECK_OFF || check->verdict == CHECK_DEAD;
}

#endif
