#include "metrics/reader/read.h"

#include "metrics/reader/pass.h"

/* A pipe is copied in case its counters prove to be out of order, but only while it is small. */
#define SPARE_COPY_BYTES (UINT64_C(256) << 20)

/* Takes the window from a pass that looked for it. */
static void plan_window(struct reader *reader, struct read_plan *plan)
{
	const struct run *run = reader->run;
	const struct read_request *request = plan->request;
	if (reader->from_ns == NO_TIME)
		reader_fail(reader, "has no mark named '%s'", request->from.mark);
	else if (reader->to_ns == NO_TIME)
		reader_fail(reader, "has no mark named '%s'%s", request->to.mark,
			    request->from.kind == EDGE_OPEN ? "" : " after --from");
	else if (MAX(reader->from_ns, run->origin_ns) >= MIN(reader->to_ns, run->last_ns))
		reader_fail(reader, "has nothing between --from and --to; it lasts %s",
			    pretty_duration(run->last_ns - run->origin_ns).text);
	plan->begin_ns = reader->from_ns;
	plan->end_ns = MIN(reader->to_ns, TIME_LIMIT_NS);
	plan->only_finds_window = false;
}

static bool rewind_input(struct reader *reader, struct trace_input *input, const char *why)
{
	int result = input_rewind(input);
	if (result < 0)
		reader_fail(reader,
			    "must be read twice %s, and could not be kept (%s); save it to a file",
			    why, strerror(-result));
	return !reader->has_failed;
}

/* Returns true if the pass has to be followed by another, which the plan then describes. */
static bool plan_next_pass(struct reader *reader, struct read_plan *plan, struct trace_input *input)
{
	plan->is_ours |= reader->run->recorder.is_present;
	bool has_disorder =
		reader->aggregator.has_disorder || (reader->has_overlap && !plan->drops_repeats);
	bool has_misread = has_disorder || (reader->aggregator.took_gap_for_zero && plan->is_ours);
	if (reader->has_failed || !(plan->only_finds_window || has_misread))
		return false;
	const char *why = plan->only_finds_window ? "for --from and --to" : "as it is out of order";
	if (plan->only_finds_window)
		plan_window(reader, plan);
	plan->sorts_counters |= has_disorder;
	plan->drops_repeats |= reader->has_overlap;

	return rewind_input(reader, input, why);
}

static void list_frames(struct reader *reader, struct trace_input *input)
{
	struct reader again = { reader->plan, .run = xcalloc(1, sizeof(struct run)) };
	again.plan.lists_frames = true;
	if (rewind_input(reader, input, "to list its frames"))
		pass_run(&again, input);
	if (again.has_failed)
		reader_fail(reader, "%s", again.problem.text);
	run_destroy(again.run);
}

static bool must_be_found(const struct window_edge *edge)
{
	return edge->kind != EDGE_OPEN && edge->kind != EDGE_AT;
}

struct run *run_read(int fd, const char *path, const struct read_request *request,
		     struct problem *problem)
{
	struct array listed = { 0 };
	struct read_plan plan = {
		.listed = &listed,
		.request = request,
		.begin_ns = request->from.kind == EDGE_AT ? request->from.offset_ns : 0,
		.end_ns = request->to.kind == EDGE_AT ? request->to.offset_ns : TIME_LIMIT_NS,
		.only_finds_window = must_be_found(&request->from) || must_be_found(&request->to),
	};
	struct trace_input input;
	bool reads_twice = plan.only_finds_window || request->list_frame;
	input_init(&input, fd, reads_twice ? UINT64_MAX : SPARE_COPY_BYTES);

	struct reader reader = { 0 };
	do {
		run_destroy(reader.run);
		listed.size = 0;
		reader = (struct reader){ plan, .run = xcalloc(1, sizeof(struct run)) };
		pass_run(&reader, &input);
	} while (plan_next_pass(&reader, &plan, &input));
	reader.run->path = store_string(reader.run, path);
	if (request->list_frame && !reader.has_failed)
		list_frames(&reader, &input);
	array_finish(&listed);
	input_finish(&input);

	if (reader.has_failed) {
		*problem = reader.problem;
		run_destroy(reader.run);
		return NULL;
	}
	return reader.run;
}
