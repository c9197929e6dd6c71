/* Any bytes as a trace or a timer dump, through the reader, the findings and every format. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "metrics/analyses/analyses.h"
#include "metrics/compare/output.h"
#include "metrics/frames_csv.h"
#include "metrics/reader/read.h"
#include "metrics/report/report.h"
#include "metrics/summary_output.h"

static void compare_with_itself(const struct run *run, FILE *out)
{
	struct assessment assessment = { .comparison.sides = { { .path = "old" },
							       { .path = "new" } } };
	for (enum side side = 0; side < SIDE_COUNT; side++)
		comparison_add_run(&assessment.comparison, side, run);
	struct compare_rule rule;
	if (!rule_parse("frame.gpu.p95 > +3%", false, &rule, &(struct problem){ 0 }))
		abort();
	assessment_judge(&assessment, &(struct array){ &rule, .size = sizeof(rule) }, 1);
	assessment_print_text(&assessment, false, out);
	assessment_print_markdown(&assessment, false, out);
	struct array assessments = { &assessment, .size = sizeof(assessment) };
	assessments_print_junit(&assessments, out);
	assessments_print_page(&assessments, true, out);
	assessment_finish(&assessment);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *out = fopen("/dev/null", "w");
	struct frames_csv csv = { .out = out };
	const struct read_request requests[] = {
		{ .detail = 0 },
		{ .main_detail = 1000, .detail = 8 },
		{ .from = { EDGE_AFTER_START, .offset_ns = 1000 },
		  .to = { EDGE_BEFORE_END, .offset_ns = 5 } },
		{ .from = { EDGE_MARK, .mark = "start" } },
		{ .list_frame = frames_csv_print_row, .list_data = &csv },
	};
	int fd = memfd_create("trace", 0);
	if (!out || write_all(fd, data, size) < 0 || lseek(fd, 0, SEEK_SET) < 0)
		abort();

	struct problem problem;
	struct run *run = run_read(fd, "input", &requests[size % ARRAY_LEN(requests)], &problem);
	if (run) {
		analyse_run(run);
		summary_print_text(run, size / 4 % 2, out);
		summary_print_csv(run, true, out);
		json_print(summary_to_json(run), out);
		report_write(run, out);
		compare_with_itself(run, out);
	}
	frames_csv_finish(&csv);
	run_destroy(run);
	fclose(out);
	close(fd);
	return 0;
}
