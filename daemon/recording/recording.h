/* One trace in the making: its settings, its subscriptions, its encoder and its sink. */
#ifndef DAEMON_RECORDING_RECORDING_H
#define DAEMON_RECORDING_RECORDING_H

#include "base/problem.h"
#include "daemon/encoder/encoder.h"
#include "daemon/recording/rules.h"
#include "daemon/recording/selection.h"
#include "daemon/sinks/sink.h"

enum recording_state {
	RECORDING_RUNS,
	RECORDING_AWAITS_SAMPLES, /* stopped, but the sampler's last ones are still to come */
	RECORDING_AWAITS_SINK,
};

struct recording {
	uint32_t id;
	Gputap__Settings *settings;
	enum recording_state state;
	struct sink *sink;
	struct counter_selection selection;
	struct rules rules;
	struct encoder encoder;
	struct inventory_hold hold;
	struct array subscriptions; /* struct subscription * */
	struct array described_ids; /* uint32_t */

	/* Optional. Called once the trace is complete, just before the recording is destroyed. */
	void (*finished)(void *data, const struct recording *recording);
	void *finished_data;

	int64_t start_ns;
	int64_t stop_ns;
	int64_t start_cpu_ns;
	int64_t last_reset_ns;
	int64_t last_trigger_ns;
	bool is_triggered;
	bool sink_is_full;
	bool has_data;
	uint32_t last_reset_gpu;

	uint32_t counter_count;
	uint64_t dropped;
	uint64_t frames;
	uint64_t bytes;
	struct problem failure; /* empty unless it ended badly */
};

/*
 * Copies the settings and checks them against the inventory's GPUs. Returns NULL with a problem.
 * With `has_frames`, an app could already supply frames, so having no counter is no error.
 */
struct recording *recording_create(const Gputap__Settings *settings, struct inventory *inventory,
				   bool has_frames, struct problem *problem);
void recording_destroy(struct recording *recording);

/* Takes the sink. */
void recording_begin(struct recording *recording, struct sink *sink);
void recording_add_device(struct recording *recording, struct sampled_device *device);
void recording_remove_device(struct recording *recording, const struct sampled_device *device,
			     const char *reason);

/* Hands packets to the sink if it is time to, and saves the history if a rule has fired. */
void recording_write(struct recording *recording, bool at_once);
void recording_end(struct recording *recording);

void recording_add_instant(struct recording *recording, int64_t time_ns,
			   const struct recording_event *event);
void recording_add_frame(struct recording *recording, const struct frame *frame);
void recording_note_unfinished(struct recording *recording, int32_t pid, int64_t since_ns);
void recording_note_reset(struct recording *recording, uint32_t gpu_id, int64_t time_ns);
void recording_trigger(struct recording *recording, const char *name, int64_t time_ns);

/* Does nothing for NULL. */
void recording_fire(struct recording *recording, const struct rule *rule, int64_t time_ns);

/* Whether a counter goes to one of Perfetto's own tracks, instead of a GPU counter track. */
bool recording_uses_own_track(const struct recording *recording, const struct counter_spec *spec);

#endif
