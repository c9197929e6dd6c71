/*
 * The model of a run: what a trace says, in memory that does not grow with its length. The reader
 * fills it, the analyses add their findings, and the outputs print it.
 *
 * Times are on the trace clock; people are shown them less `origin_ns`. Text comes from the file as
 * it is, and the run owns it. A process's name is NULL if the trace does not give it.
 */
#ifndef METRICS_RUN_H
#define METRICS_RUN_H

#include <stdbool.h>

#include "base/array.h"
#include "base/frame.h"
#include "base/quantity.h"
#include "base/role.h"
#include "metrics/display.h"
#include "metrics/finding.h"
#include "metrics/frame_work.h"
#include "metrics/map.h"
#include "metrics/pacing.h"
#include "metrics/series.h"

#define NO_GPU (-1)
#define HZ_PER_KHZ 1000

/* Stands for the pid of an Android app or uid whose process the trace does not name. */
#define PID_OF_UID(uid) (-(int32_t)(uid))

enum track_kind {
	TRACK_FREQUENCY, /* ROLE_FREQUENCY, in Hz */
	TRACK_MEMORY,    /* ROLE_MEMORY, in B */
	TRACK_COUNTER,
	TRACK_PROCESS_MEMORY, /* ROLE_MEMORY, in B */
	TRACK_PROCESS_COUNTER,
	TRACK_SYSTEM_COUNTER, /* no GPU's: of the whole system, a process or a thread */
};

#define NO_MEAN_REASON "its gaps could hide over 3 % of its sum"

/* The time that a GPU spent at one frequency. */
struct residency {
	int64_t freq_khz;
	int64_t measured_ns;
	int64_t held_ns; /* with the gaps that followed it, as Perfetto counts */
};

struct track {
	enum track_kind kind;
	int32_t gpu_id;
	int32_t pid;             /* 0 for the device's own tracks */
	const char *process;     /* its name */
	uint64_t process_serial; /* tells apart the processes that have had one pid */
	int32_t tid;             /* 0 unless it is a thread's */
	const char *thread;      /* its name */
	const char *name;
	const char *key; /* no other track of its GPU, process and thread has it */
	enum role role;
	double role_scale; /* times its values gives the role's unit; 1 if it has the role's key */
	const char *unit;  /* as Perfetto prints it; may be empty */
	const char *description; /* may be empty */
	double peak;             /* the top of its range as the trace gives it, or 0 */
	struct array residency;  /* struct residency, rising; only for TRACK_FREQUENCY */
	struct tally held;       /* frequency and memory as Perfetto has them, through gaps */
	struct series series;    /* weighted by time, with gaps left out */
};

/*
 * One stream of a process's frames, the runs of one of its named passes, or all its submissions.
 * Streams that carry on the main one, as after a surface was made again, are part of that.
 */
struct frames {
	enum frame_kind kind;
	enum frame_api api;
	int32_t pid; /* 0 for a timer dump */
	const char *process, *first_name;
	const char *pass;              /* NULL unless it is a pass or a dispatch */
	const char *renderer, *driver; /* may be NULL */
	bool is_judged;                /* see run_judges */
	size_t stream; /* its place among the streams of its process; 0 is the main one */
	const struct frames *main; /* of its process, or NULL if that has no frames */

	uint64_t count;
	uint64_t discarded;
	int64_t first_ns; /* when the first frame ended, or the first work on a queue began */
	int64_t last_end_ns;
	int64_t device_lost_ns;     /* or 0; a main stream has it for all of its process */
	const char *no_gpu_reason;  /* the latest, or NULL */
	const char *no_rate_reason; /* why a timer dump gives no intervals, or NULL */

	/*
	 * Each frame weighs 1, and covers the time since the frame before it. compile_ms has only
	 * the frames that compiled something, and work on a queue has only gpu_ms.
	 */
	struct series gpu_ms, cpu_ms, interval_ms, thread_cpu_ms, compile_ms;
	struct pacing pacing; /* of a stream */
	struct frame_work work;
	/*
	 * Each run of a pass weighs 1. A main stream has the sum of its passes, and a mean a frame.
	 */
	struct frames_display display; /* for FRAME_API_DISPLAY */
	struct tally statistics[FRAME_STATISTIC_COUNT];
	int64_t busy_ns, busy_until_ns; /* the union of submissions, and its end */
};

#define FRAMES_SERIES_COUNT 5

struct gpu_info {
	int32_t gpu_id;
	const char *name, *driver, *bus_id;
};

/* The time that a GPU was suspended or had its clock stopped. */
struct gpu_sleep {
	int32_t gpu_id;
	int64_t total_ns;
	double awake_hz; /* its mean frequency in the rest of the time, or NaN */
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
	bool is_sleep; /* then the clock and the busy time are not missing, but 0 */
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

/* The command of `record -- COMMAND`. */
struct run_command {
	const char *program; /* NULL if the recording had no command */
	enum command_ending {
		COMMAND_NOT_ENDED, /* not by itself, while it was recorded */
		COMMAND_EXITED,
		COMMAND_SIGNALLED,
	} ending;
	int status;      /* its exit status, or the number of the signal */
	struct map pids; /* it and its descendants; see run_judges */
};

/* The lists of marks and of gap spans stop at this length. */
#define RUN_MAX_LISTED 10000

struct run {
	const char *path;
	int64_t origin_ns;        /* the first event of the file */
	int64_t last_ns;          /* and its last */
	int64_t begin_ns, end_ns; /* the window, inside those two */
	bool truncated;   /* the file stops in the middle of a packet, or turns to rubbish */
	uint64_t skipped; /* packets that were malformed, or on an unknown clock */
	struct recorder_info recorder;
	struct run_command command;

	struct array tracks;        /* struct track *: by GPU, kind and pid, then as declared */
	struct array system_tracks; /* struct track *, of TRACK_SYSTEM_COUNTER: by pid and tid */
	struct array frames;        /* struct frames *: the judged first, by pid, passes last */
	struct array submissions;   /* struct frames *, one for each process, in that order */
	struct array gpus;          /* struct gpu_info */
	struct array sleeps;        /* struct gpu_sleep, of those that slept */
	struct map refused_apps;    /* by the reason, a struct array of their pids as int32_t */
	struct array sources_off;   /* struct source_off */
	struct array gaps;          /* struct gap * */
	struct array gap_spans;     /* struct gap_span */
	struct array marks;         /* struct mark, in time order */
	uint64_t mark_count;
	char *verdict;         /* one sentence on how it went */
	struct array findings; /* struct finding, in time order */

	struct map texts;
	_Atomic int64_t memory_left;
};

void run_destroy(struct run *run);
void track_destroy(struct track *track);
void frames_destroy(struct frames *frames);

/* Whether it is one of the quantities that every GPU has one name for. */
bool track_is_common(const struct track *track);

/* A track of the device (pid 0) or of a process, or NULL. NO_GPU asks for a system track. */
const struct track *run_track(const struct run *run, int32_t gpu_id, int32_t pid, enum role role);

/*
 * Whether findings and comparisons are about a process. In a recording of a command only the
 * command's own processes are, and in any other recording all are.
 */
bool run_judges(const struct run *run, int32_t pid);

/* A time as people are shown it, and as --from takes it. */
struct pretty run_moment(const struct run *run, int64_t time_ns);

/* When the interval of a frame began, kept inside the window. */
int64_t run_frame_start_ns(const struct run *run, const struct frame_times *frame);

/* Frames over the time that they took, which is not the mean of their rates. May be NaN. */
double frames_per_second(const struct frames *frames);

/* The rate of the longest `percent` of the intervals, rounded up to a whole frame. May be NaN. */
double frames_low_fps(const struct frames *frames, double percent);
double series_low_fps(const struct series *interval_ms, double percent);

/* What the whole device took from its battery for each frame, while not charging. May be NaN. */
double frames_energy_mj(const struct run *run, const struct frames *frames);

/* The one stream of a process that findings and comparisons are about. */
bool frames_are_main(const struct frames *frames);

/* Whether the GPU timed it, with no CPU side: a submission, render pass or dispatch. */
bool frames_are_on_queue(const struct frames *frames);

/* Runs with no GPU time count as the mean of the others. It is 0 if there are no others. */
double frames_gpu_total_ms(const struct frames *frames);

/* How often a pass ran for each frame of its process's main stream, or NaN without one. */
double frames_runs_per_frame(const struct frames *pass);

/* The GPU time of submissions for each second from the first to the last, or NaN if unknown. */
double frames_gpu_ms_per_second(const struct frames *submissions);

/* Each of its series in turn. */
struct series *frames_series(struct frames *frames, size_t index);

static inline const char *frame_kind_name(enum frame_kind kind)
{
	static const char *const names[FRAME_KIND_COUNT] = {
		[FRAME_KIND_FRAME] = "frame",
		[FRAME_KIND_SUBMISSION] = "submission",
		[FRAME_KIND_PASS] = "pass",
		[FRAME_KIND_DISPATCH] = "dispatch",
	};
	return names[kind];
}

/* A pipeline statistic's name in traces and for programs. */
static inline const char *frame_statistic_key(enum frame_statistic statistic)
{
	static const char *const keys[FRAME_STATISTIC_COUNT] = {
		[FRAME_VERTICES] = "vertices",
		[FRAME_PRIMITIVES] = "primitives",
		[FRAME_FRAGMENTS] = "fragments",
		[FRAME_COMPUTE_INVOCATIONS] = "compute_invocations",
	};
	return keys[statistic];
}

#endif
