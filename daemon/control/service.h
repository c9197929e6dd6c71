/* What outlives any one client: the recordings that run in the background, and their ends. */
#ifndef DAEMON_CONTROL_SERVICE_H
#define DAEMON_CONTROL_SERVICE_H

#include "daemon/engine.h"
#include "daemon/sinks/trace_dir.h"

struct service {
	struct engine *engine;
	struct trace_dir *traces;
	char frames_socket[128];       /* that apps look for, if it may differ from the engine's */
	struct array flight_recorders; /* struct flight_recorder */
	struct array finished;         /* Gputap__Recording *, the latest ones */
	uint32_t unstopped_id;         /* the latest background recording, until `stop` names it */

	/* Called when a recording has joined `finished`. */
	void (*on_finished)(void *data, uint32_t id);
	void *data;
};

struct flight_recorder {
	struct recording *recording;
	struct sink *history;
};

/* Stop the recordings first. */
void service_finish(struct service *service);

/* These start what engine_prepare gave. The first takes the file. */
void service_start_recording(struct service *service, struct recording *recording,
			     struct sink *file);
void service_start_flight_recorder(struct service *service, struct recording *recording);

/* Adds a struct problem for each rule or setting of a flight recorder that has no effect now. */
void service_find_waiting(const struct service *service, struct recording *recording,
			  struct array *problems);

/* The best of the names on which the daemon takes frames now, or NULL. */
const char *service_frames_socket(const struct service *service);

#endif
