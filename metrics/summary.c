#include "metrics/summary.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/role.h"
#include "metrics/findings/findings.h"
#include "metrics/label.h"
#include "metrics/reader/reader.h"

/* A pipe is copied in case its counters prove to be out of order, but only while it is small. */
#define SPARE_COPY_BYTES (UINT64_C(256) << 20)

void track_destroy(struct track *track)
{
	series_finish(&track->series);
	array_finish(&track->residency);
	free(track);
}

bool track_is_common(const struct track *track)
{
	static const char *const common[] = {
		NAME_BUSY,        NAME_FREQUENCY, NAME_FREQUENCY_LIMIT, NAME_TEMPERATURE,
		NAME_POWER,       NAME_MEMORY,    NAME_READ_BANDWIDTH,  NAME_WRITE_BANDWIDTH,
		NAME_POWER_LIMIT, NAME_AWAKE,     NAME_MEMORY_BUSY,     NAME_MEMORY_FREQUENCY,
	};
	for (size_t i = 0; i < ARRAY_LEN(common); i++) {
		if (strcmp(track->name, common[i]) == 0)
			return true;
	}
	return false;
}

static void frames_destroy(struct frames *frames)
{
	series_finish(&frames->gpu_ms);
	series_finish(&frames->cpu_ms);
	series_finish(&frames->interval_ms);
	free(frames);
}

void summary_destroy(struct summary *summary)
{
	if (!summary)
		return;
	array_for_each(struct track *, track, &summary->tracks)
		track_destroy(*track);
	array_for_each(struct frames *, frames, &summary->frames)
		frames_destroy(*frames);
	array_for_each(struct gap *, gap, &summary->gaps)
		free(*gap);
	array_for_each(struct finding, finding, &summary->findings) {
		free(finding->text);
		array_finish(&finding->evidence);
	}
	struct array *lists[] = { &summary->tracks,      &summary->frames,  &summary->gpus,
				  &summary->sources_off, &summary->gaps,    &summary->gap_spans,
				  &summary->marks,       &summary->findings };
	for (size_t i = 0; i < ARRAY_LEN(lists); i++)
		array_finish(lists[i]);
	map_finish(&summary->texts, NULL);
	free(summary);
}

const struct track *summary_track(const struct summary *summary, int32_t gpu_id, int32_t pid,
				  const char *name)
{
	array_for_each(struct track *const, track, &summary->tracks) {
		if ((*track)->gpu_id == gpu_id && (*track)->pid == pid &&
		    strcmp((*track)->name, name) == 0)
			return *track;
	}
	return NULL;
}

struct pretty summary_moment(const struct summary *summary, int64_t time_ns)
{
	return pretty_moment(time_ns - summary->origin_ns, summary->last_ns - summary->origin_ns);
}

double frames_per_second(const struct frames *frames)
{
	double interval_ms = tally_mean(frames->interval_ms.total);
	return interval_ms > 0 ? 1000 / interval_ms : NAN;
}

/* Takes the window from a pass that scouted for it. */
static void plan_window(struct reader *scout, struct plan *plan)
{
	const struct summary *summary = scout->summary;
	const struct summary_request *request = plan->request;
	if (scout->from_ns == NO_TIME)
		reader_fail(scout, "has no mark named '%s'", request->from.mark);
	else if (scout->to_ns == NO_TIME)
		reader_fail(scout, "has no mark named '%s'%s", request->to.mark,
			    request->from.kind == EDGE_OPEN ? "" : " after --from");
	else if (MAX(scout->from_ns, summary->origin_ns) >= MIN(scout->to_ns, summary->last_ns))
		reader_fail(scout, "has nothing between --from and --to; it lasts %s",
			    pretty_duration(summary->last_ns - summary->origin_ns).text);
	plan->begin_ns = scout->from_ns;
	plan->end_ns = MIN(scout->to_ns, TIME_LIMIT_NS);
	plan->is_scouting = false;
}

/* Returns true if the pass has to be followed by another, which the plan then describes. */
static bool plan_next_pass(struct reader *reader, struct plan *plan, struct input *input)
{
	plan->is_ours |= reader->summary->recorder.is_present;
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

struct summary *summary_read_fd(int fd, const char *path, const struct summary_request *request,
				char **error)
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
		summary_destroy(reader.summary);
		reader = (struct reader){ plan, .summary = xcalloc(1, sizeof(struct summary)) };
		reader_run(&reader, &input);
	} while (plan_next_pass(&reader, &plan, &input));
	input_finish(&input);

	if (reader.error) {
		*error = xasprintf("%s %s", path, reader.error);
		free(reader.error);
		summary_destroy(reader.summary);
		return NULL;
	}
	reader.summary->path = reader_string(&reader, path);
	findings_add(reader.summary);
	return reader.summary;
}

struct summary *summary_read(const char *path, const struct summary_request *request, char **error)
{
	if (strcmp(path, "-") == 0)
		return summary_read_fd(STDIN_FILENO, "standard input", request, error);

	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0) {
		*error = xasprintf("cannot open %s: %s", path, strerror(errno));
		return NULL;
	}
	struct summary *summary = summary_read_fd(fd, path, request, error);
	close(fd);
	return summary;
}
