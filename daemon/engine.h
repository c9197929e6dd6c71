/* Runs any number of recordings over one sampler. The daemon and `gputap record` both use it. */
#ifndef DAEMON_ENGINE_H
#define DAEMON_ENGINE_H

#include "daemon/frames/display_poller.h"
#include "daemon/frames/frame_server.h"
#include "daemon/recording/recording.h"
#include "daemon/sampler/sampler.h"

#define MAX_RECORDINGS 16

struct engine {
	struct loop *loop;
	struct inventory *inventory;
	struct sampler sampler;
	struct array recordings; /* struct recording * */
	struct loop_watch *timer;
	uint32_t last_id;
	int64_t suspended_ns; /* how long the system has been, since it booted */

	struct display_poller *display; /* NULL except on Android */
	struct frame_server *frames;    /* NULL if there is a frames_problem */
	char frames_socket[128];
	int64_t apps_joined_ns; /* by when apps that were already running have found that socket */
	struct problem frames_problem;
};

struct engine *engine_create(struct loop *loop);
void engine_destroy(struct engine *engine);

/* Stops the recordings, and runs the loop until their traces are complete. */
void engine_stop_all(struct engine *engine);

/* Lets apps hand over frames on this socket. A negative errno comes with frames_problem. */
int engine_accept_frames(struct engine *engine, const char *socket_name);

/* Why the frames that a rule needs cannot come, or NULL. */
const char *engine_lacks_frames(const struct engine *engine, const struct watch_rule *rule);

/*
 * Call these two when a hold on the inventory is ready. The first returns NULL with a problem, or
 * a recording to start or destroy. Starting gives the engine the recording and the consumer.
 */
struct recording *engine_prepare(struct engine *engine, const Gputap__Settings *settings,
				 struct problem *problem);
void engine_start(struct engine *engine, struct recording *recording, enum recording_kind kind,
		  struct consumer *consumer);

/* recording->finished is called later, from the loop. Stopping twice is harmless. */
void engine_stop(struct engine *engine, struct recording *recording);

/* Gives the consumers what has been sampled so far, without asking them to deliver it. */
void engine_drain(struct engine *engine);

/* Brings every consumer up to date now. */
void engine_flush(struct engine *engine);

#endif
