#include "metrics/reader/read.h"

#include <stdlib.h>

#include "metrics/reader/reader.h"

/* A pipe is copied in case its counters prove to be out of order, but only while it is small. */
#define SPARE_COPY_BYTES (UINT64_C(256) << 20)

/* Takes the window from a pass that scouted for it. */
static void plan_window(struct reader *scout, struct plan *plan)
{
	const struct run *run = scout->run;
	const struct read_request *request = plan->request;
	if (scout->from_ns == NO_TIME)
		reader_fail(scout, "has no mark named '%s'", request->from.mark);
	else if (scout->to_ns == NO_TIME)
		reader_fail(scout, "has no mark named '%s'%s", request->to.mark,
			    request->from.kind == EDGE_OPEN ? "" : " after --from");
	else if (MAX(scout->from_ns, run->origin_ns) >= MIN(scout->to_ns, run->last_ns))
		reader_fail(scout, "has nothing between --from and --to; it lasts %s",
			    pretty_duration(run->last_ns - run->origin_ns).text);
	plan->begin_ns = scout->from_ns;
	plan->end_ns = MIN(scout->to_ns, TIME_LIMIT_NS);
	plan->is_scouting = false;
}

/* Returns true if the pass has to be followed by another, which the plan then describes. */
static bool plan_next_pass(struct reader *reader, struct plan *plan, struct input *input)
{
	plan->is_ours |= reader->run->recorder.is_present;
	bool has_misread = reader->has_disorder || (reader->took_gap_for_zero && plan->is_ours);
	if (reader->error || !(plan->is_scouting || has_misread))
		return false;
	const char *why = plan->is_scouting ? "for --from and --to" : "as it is out of order";
	if (plan->is_scouting)
		plan_window(reader, plan);
	plan->sorts_counters |= reader->has_disorder;

	int result = input_rewind(input);
	if (result < 0)
		reader_fail(reader,
			    "must be read twice %s, and could not be kept (%s); save it to a file",
			    why, strerror(-result));
	return !reader->error;
}

struct run *run_read(int fd, const char *path, const struct read_request *request,
		     struct problem *problem)
{
	struct plan plan = {
		.request = request,
		.end_ns = TIME_LIMIT_NS,
		.is_scouting = request->from.kind != EDGE_OPEN || request->to.kind != EDGE_OPEN,
	};
	struct input input;
	input_init(&input, fd, plan.is_scouting ? UINT64_MAX : SPARE_COPY_BYTES);

	struct reader reader = { 0 };
	do {
		run_destroy(reader.run);
		reader = (struct reader){ plan, .run = xcalloc(1, sizeof(struct run)) };
		reader_run(&reader, &input);
	} while (plan_next_pass(&reader, &plan, &input));
	input_finish(&input);

	if (reader.error) {
		problem_set(problem, false, "%s", reader.error);
		free(reader.error);
		run_destroy(reader.run);
		return NULL;
	}
	reader.run->path = reader_string(&reader, path);
	return reader.run;
}
