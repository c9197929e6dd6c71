/*
 * Turns one recording into packets. It remembers the processes, tracks and values in force, so
 * that a trace can also start in the middle.
 */
#ifndef DAEMON_ENCODER_ENCODER_H
#define DAEMON_ENCODER_ENCODER_H

#include "daemon/encoder/render_stages.h"
#include "daemon/recording/consumer.h"

/* While more than this waits to be delivered, a recording drops samples and counts them. */
#define ENCODER_MAX_BACKLOG ((size_t)8 * 1024 * 1024)

/* The key of a track whose source is not a GPU's. */
#define NO_GPU UINT32_MAX

enum trace_track_kind {
	TRACE_TRACK_FREQUENCY,
	TRACE_TRACK_MEMORY,
	TRACE_TRACK_COUNTER, /* of a process, a thread or the system */
	TRACE_TRACK_SLICES,
};

struct gap_slice {
	char reason[160]; /* empty when nothing is missing */
	const char *source;
	bool frequency;
	bool memory;
};

struct trace_track {
	enum trace_track_kind kind;
	struct encoder_process *process;
	uint32_t key; /* a GPU's id, or a frame stream's */
	uint64_t uuid;
	char *name;
	char unit[32];
	char *counter_key; /* NULL if the track is for viewers only */
	int32_t tid;       /* 0 unless it is a thread's */
	char thread_name[THREAD_NAME_MAX + 1];
	double value;    /* the one in force, or NaN */
	int64_t time_ns; /* when it was last known to be; for slices, where the last one ended */
	struct gap_slice gap;
	bool is_followed; /* by a source that reports each change, so polling gives way */
};

/* The devices' own tracks belong to the process with pid 0. */
struct encoder_process {
	int32_t pid;
	char name[PROCESS_NAME_MAX + 1];
	uint64_t uuid;
	unsigned users;
	bool has_frames;
	struct stream_tracks streams;
	struct array tracks; /* struct trace_track * */
};

/* How much the header held at some point; what came later is among the packets since then. */
struct header_extent {
	size_t descriptor_bytes;
	size_t fact_bytes;
};

struct encoder {
	struct packets out;         /* the consumer empties this */
	struct packets descriptors; /* with `facts`, what any trace of the recording starts with */
	struct packets facts;
	struct array processes; /* struct encoder_process * */
	struct array runs;      /* struct value_runs *, which their owners add and remove */
	struct array gpus;      /* struct gpu_label, by GPU id */
	bool has_new_gpu;
	struct array described_ids; /* uint32_t */
	struct encoder_process *system;
	struct render_stages stages;
	uint64_t events_track;
	uint64_t recorder_track;
	uint64_t last_uuid;
	int64_t period_ns;          /* of the recording */
	struct recording_cost cost; /* at the latest write */
};

void encoder_init(struct encoder *encoder, bool numbers_sequence);
void encoder_finish(struct encoder *encoder);

/* Names the GPU, and describes its GPU counter tracks: an array of struct counter_choice. */
void encoder_add_gpu(struct encoder *encoder, const struct gpu *gpu, const struct array *choices);

/* An instant that holds for the whole recording, such as a GPU's name. */
void encoder_add_fact(struct encoder *encoder, int64_t time_ns,
		      const struct recording_event *event);

/* Each encoder_use_process needs an encoder_leave_process. The last notes an exit, if any. */
struct encoder_process *encoder_use_process(struct encoder *encoder, int64_t time_ns, int32_t pid,
					    const char *name);
void encoder_rename_process(struct encoder *encoder, int64_t time_ns,
			    struct encoder_process *process, const char *name);
void encoder_leave_process(struct encoder *encoder, int64_t time_ns,
			   struct encoder_process *process, bool has_exited);
struct encoder_process *encoder_find_process(const struct encoder *encoder, int32_t pid);

/* These find or make a track. */
struct trace_track *encoder_counter_track(struct encoder *encoder, struct encoder_process *process,
					  int32_t tid, const struct counter_choice *choice);
struct trace_track *encoder_frame_time_track(struct encoder *encoder,
					     struct encoder_process *process, uint32_t stream);
struct trace_track *encoder_slice_track(struct encoder *encoder, struct encoder_process *process,
					uint32_t key, const char *name);

/* For a thread's track. One that is forgotten has the same id in the trace if it is made again. */
void encoder_name_thread(struct encoder *encoder, struct trace_track *track, const char *name);
void encoder_forget_track(struct trace_track *track);

/* The value holds from this time on. */
void encoder_set_value(struct encoder *encoder, struct trace_track *track, int64_t time_ns,
		       double value);

/* Ends the track's gap and begins another, if they differ. */
void encoder_set_gap(struct encoder *encoder, struct trace_track *track, int64_t time_ns,
		     const struct gap_slice *gap);

/* Adds what is held back and the cost, so that the trace is right if it ends here. */
void encoder_end_write(struct encoder *encoder, const struct recording_cost *cost, bool is_last);

/* Each write ends with this, and the last write of a file says that it is finished. */
void encoder_write_cost(const struct encoder *encoder, bool is_last, struct packets *out);

/* A trace that starts in the middle is a header, then the state as it was there, then the rest. */
struct header_extent encoder_header_extent(const struct encoder *encoder);
void encoder_write_header(const struct encoder *encoder, struct header_extent extent,
			  int64_t time_ns, struct packets *out);
void encoder_write_state(const struct encoder *encoder, int64_t now_ns, struct packets *out);

#endif
