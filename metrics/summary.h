/*
 * What a trace says, in memory that does not grow with its length. Times are on the trace clock;
 * people are shown them less `origin_ns`. Text comes from the file as it is, and the summary owns
 * it. A process's name is NULL if the trace does not give it.
 */
#ifndef METRICS_SUMMARY_H
#define METRICS_SUMMARY_H

#include <stdbool.h>

#include "base/array.h"
#include "base/frame.h"
#include "base/quantity.h"
#include "metrics/map.h"
#include "metrics/series.h"
#include "metrics/window.h"

#define NO_GPU (-1)
#define HZ_PER_KHZ 1000

enum track_kind {
	TRACK_FREQUENCY, /* NAME_FREQUENCY, in Hz */
	TRACK_MEMORY,    /* NAME_MEMORY, in B */
	TRACK_COUNTER,
	TRACK_PROCESS_MEMORY, /* NAME_MEMORY, in B */
	TRACK_PROCESS_COUNTER,
};

/* The time that a GPU spent at one frequency. */
struct residency {
	int64_t freq_khz;
	int64_t measured_ns;
	int64_t held_ns; /* with the gaps that followed it, as Perfetto counts */
};

struct track {
	enum track_kind kind;
	int32_t gpu_id;
	int32_t pid;         /* 0 for the device's own tracks */
	const char *process; /* its name */
	const char *name;
	const char *unit;        /* as Perfetto prints it; may be empty */
	const char *description; /* may be empty */
	struct array residency;  /* struct residency, rising; only for TRACK_FREQUENCY */
	struct tally held;       /* frequency and memory as Perfetto has them, through gaps */
	struct series series;    /* weighted by time, with gaps left out */
};

/* The frames of a process, or the runs of one of its named passes. */
struct frames {
	int32_t pid; /* 0 for a timer dump */
	const char *process;
	const char *pass; /* NULL for whole frames */
	uint64_t count;
	uint64_t discarded;
	int64_t last_end_ns;
	const char *no_gpu_reason; /* the latest, or NULL */
	struct frame slowest; /* by its interval, after the first few; zeros if there is none */
	/* Each frame weighs 1, and covers the time since the frame before it. */
	struct series gpu_ms, cpu_ms, interval_ms;
};

struct gpu_info {
	int32_t gpu_id;
	const char *name, *driver, *bus_id;
};

/* A source that was off. */
struct source_off {
	int32_t gpu_id; /* or NO_GPU */
	const char *source, *reason, *fix;
};

/* All the times that one source lacked readings for one reason. */
struct gap {
	int32_t gpu_id; /* or NO_GPU */
	const char *source, *reason;
	uint64_t count;
	int64_t first_ns;
	int64_t total_ns;
};

struct gap_span {
	const struct gap *gap;
	int64_t begin_ns, end_ns;
};

struct mark {
	enum mark_kind {
		MARK_USER,
		MARK_TRIGGER,
		MARK_DEVICE, /* named DEVICE_RESET and so on */
	} kind;
	int32_t gpu_id;         /* or NO_GPU */
	int32_t unfinished_pid; /* whose overdue frame set off a trigger, or 0 */
	int64_t time_ns;
	const char *name;
};

/* What gputap's recorder says of itself. The totals are of the whole file. */
struct recorder_info {
	bool is_present;
	bool finished;
	const char *version, *host, *kernel, *counters;
	int64_t period_ns, ticks, missed_ticks, dropped, cpu_ns;
};

struct evidence {
	const char *name, *unit;
	double before; /* NaN if the finding is not about a change */
	double after;
};

struct finding {
	const char *kind; /* "throttling" and so on; docs/summary.md lists them */
	int64_t time_ns;
	int32_t gpu_id; /* or NO_GPU */
	int32_t pid;    /* or 0 */
	const char *process;
	char *text;            /* whole sentences */
	struct array evidence; /* struct evidence */
};

/* The lists of marks and of gap spans stop at this length. */
#define SUMMARY_MAX_LISTED 10000

struct summary {
	const char *path;
	int64_t origin_ns;        /* the first event of the file */
	int64_t last_ns;          /* and its last */
	int64_t begin_ns, end_ns; /* the window, inside those two */
	bool truncated;   /* the file stops in the middle of a packet, or turns to rubbish */
	uint64_t skipped; /* packets that were malformed, or on an unknown clock */
	struct recorder_info recorder;

	struct array tracks;      /* struct track *: by GPU, kind and pid, then as declared */
	struct array frames;      /* struct frames *: by pid, whole frames before passes */
	struct array gpus;        /* struct gpu_info */
	struct array sources_off; /* struct source_off */
	struct array gaps;        /* struct gap * */
	struct array gap_spans;   /* struct gap_span */
	struct array marks;       /* struct mark, in time order */
	uint64_t mark_count;
	struct array findings; /* struct finding, in time order */

	struct map texts;
	_Atomic int64_t memory_left;
};

/* All zeros asks for the whole trace. */
struct summary_request {
	struct window_edge from, to;
	/* For drawing: the series' `detail`, for whole frames and frequency and for the rest. */
	size_t main_detail, detail;
};

/*
 * Reads a trace or a timer dump; "-" is standard input. On failure returns NULL and sets *error to
 * a line that the caller frees.
 */
struct summary *summary_read(const char *path, const struct summary_request *request, char **error);

/* The same from the current position of a descriptor, which stays open. */
struct summary *summary_read_fd(int fd, const char *path, const struct summary_request *request,
				char **error);

void summary_destroy(struct summary *summary);
void track_destroy(struct track *track);

/* Whether it is one of the quantities that every GPU has one name for. */
bool track_is_common(const struct track *track);

/* A track of the device (pid 0) or of a process, or NULL. */
const struct track *summary_track(const struct summary *summary, int32_t gpu_id, int32_t pid,
				  const char *name);

/* A time as people are shown it, and as --from takes it. */
struct pretty summary_moment(const struct summary *summary, int64_t time_ns);

/* Frames over the time that they took, which is not the mean of their rates. May be NaN. */
double frames_per_second(const struct frames *frames);

#endif
