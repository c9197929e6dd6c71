/* One client's use of the engine: its settings, its rules, its subscriptions and its consumer. */
#ifndef DAEMON_RECORDING_RECORDING_H
#define DAEMON_RECORDING_RECORDING_H

#include "base/problem.h"
#include "daemon/recording/processes.h"
#include "daemon/recording/rules.h"
#include "daemon/recording/selection.h"

enum recording_kind {
	RECORDING_FOREGROUND, /* its trace streams to the client */
	RECORDING_BACKGROUND, /* its trace goes to the trace folder */
	RECORDING_WATCH,      /* a flight recorder */
	RECORDING_PERFETTO,   /* traced asked for it */
	RECORDING_LIVE,       /* it fills a live table, and makes no trace */
};

enum recording_state {
	RECORDING_RUNS,
	RECORDING_AWAITS_SAMPLES, /* stopped, but the sampler's last ones are still to come */
	RECORDING_AWAITS_CONSUMER,
};

struct recording {
	uint32_t id;
	enum recording_kind kind;
	enum recording_state state;
	Gputap__Settings *settings;
	struct consumer *consumer;
	struct counter_selection selection;
	struct watch_rules rules;
	struct recording_processes processes;
	struct inventory_hold hold;
	struct array subscriptions; /* struct subscription * */

	/* These three are optional, and set before the recording starts. */
	int32_t client_pid; /* the processes of settings->command descend from it */
	/* Called once the consumer has delivered all, just before the recording is destroyed. */
	void (*finished)(void *data, const struct recording *recording);
	void *finished_data;

	int64_t start_ns;
	int64_t stop_ns;
	int64_t start_cpu_ns;
	int64_t last_reset_ns;
	int64_t last_trigger_ns;
	struct array trigger_owners; /* int64_t, since the last flush */
	bool has_data;
	uint32_t last_reset_gpu;
	struct event_note command_outcome;

	uint32_t counter_count;
	uint64_t frames;
	uint64_t submissions;
	struct recording_cost cost;
	struct problem failure; /* empty unless it ended badly */
};

/* As Recording.kind has it in the control protocol. */
const char *recording_kind_name(enum recording_kind kind);

/*
 * Copies the settings and checks them against the inventory's GPUs. Returns NULL with a problem.
 * With `has_frames`, an app could already supply frames, so having no counter is no error.
 */
struct recording *recording_create(const Gputap__Settings *settings, struct inventory *inventory,
				   bool has_frames, struct problem *problem);
void recording_destroy(struct recording *recording);

/* Takes the consumer. */
void recording_begin(struct recording *recording, enum recording_kind kind,
		     struct consumer *consumer);
void recording_add_device(struct recording *recording, struct sampled_device *device);
void recording_remove_device(struct recording *recording, const struct sampled_device *device,
			     const char *reason);

/* Lets the consumer deliver what it has taken. It may wait for more, unless it is urgent. */
void recording_flush(struct recording *recording, bool is_urgent);

/* The last samples come between these two. */
void recording_stop(struct recording *recording);
void recording_end(struct recording *recording);

/* Says how the command ended, before the recording is stopped. Does nothing for NULL. */
void recording_end_command(struct recording *recording, const Gputap__CommandEnd *end);

void recording_add_instant(struct recording *recording, int64_t time_ns,
			   const struct recording_event *event);
void recording_add_frame(struct recording *recording, const struct frame *frame);
void recording_note_unfinished(struct recording *recording, int32_t pid, uint32_t uid,
			       int64_t since_ns);
void recording_end_frames(struct recording *recording, int32_t pid, bool has_exited);
void recording_trigger(struct recording *recording, const char *name, int64_t time_ns);

#endif
