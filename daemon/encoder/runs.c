#include "daemon/encoder/runs.h"

#include <math.h>
#include <stdlib.h>

#include "base/util.h"

enum run_state {
	RUN_NONE, /* the latest tick had no value for this counter */
	RUN_FIRST,
	RUN_CONTINUES,
	RUN_WRITTEN,
};

struct value_run {
	struct counter_value latest;
	enum run_state state;
};

void runs_init(struct value_runs *runs, const uint32_t *ids, size_t count)
{
	*runs = (struct value_runs){
		.count = count,
		.runs = xcalloc(count, sizeof(struct value_run)),
		.scratch = xcalloc(count, sizeof(struct counter_value)),
	};
	for (size_t i = 0; i < count; i++)
		runs->runs[i].latest.id = ids[i];
}

void runs_finish(struct value_runs *runs)
{
	free(runs->runs);
	free(runs->scratch);
}

static void write_scratch(const struct value_runs *runs, struct packets *out, size_t count)
{
	if (count > 0)
		packets_add_counters(out, runs->time_ns, runs->scratch, count);
}

void runs_add(struct value_runs *runs, struct packets *out, int64_t time_ns,
	      const struct counter_value *values, size_t count)
{
	size_t due = 0;
	const struct counter_value *next = values;
	for (struct value_run *run = runs->runs; run < runs->runs + runs->count; run++) {
		bool has_next = next < values + count && next->id == run->latest.id;
		double value = run->latest.value;
		bool continues = has_next && run->state != RUN_NONE &&
				 (next->value == value || (isnan(next->value) && isnan(value)));
		if (run->state == RUN_FIRST || (run->state == RUN_CONTINUES && !continues))
			runs->scratch[due++] = run->latest;

		run->state = continues ? RUN_CONTINUES : has_next ? RUN_FIRST : RUN_NONE;
		if (has_next)
			run->latest = *next++;
	}
	write_scratch(runs, out, due);
	runs->time_ns = time_ns;
}

void runs_close(struct value_runs *runs, struct packets *out)
{
	size_t due = 0;
	for (struct value_run *run = runs->runs; run < runs->runs + runs->count; run++) {
		if (run->state == RUN_FIRST || run->state == RUN_CONTINUES) {
			runs->scratch[due++] = run->latest;
			run->state = RUN_WRITTEN;
		}
	}
	write_scratch(runs, out, due);
}

void runs_restate(const struct value_runs *runs, struct packets *out)
{
	size_t due = 0;
	for (const struct value_run *run = runs->runs; run < runs->runs + runs->count; run++) {
		if (run->state != RUN_NONE)
			runs->scratch[due++] = run->latest;
	}
	write_scratch(runs, out, due);
}
