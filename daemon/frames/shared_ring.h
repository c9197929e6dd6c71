/* The recorder's end of an app's ring. The app can change any byte of it at any time. */
#ifndef DAEMON_FRAMES_SHARED_RING_H
#define DAEMON_FRAMES_SHARED_RING_H

#include "daemon/frames/budget.h"
#include "daemon/frames/sender.h"

struct shared_ring {
	struct frame_ring_head *head; /* NULL until it has been received */
	struct frame_ring *memory;    /* the same memory, or NULL if it is of another version */
	uint32_t read;
	uint32_t dropped;
	uint32_t first_stream; /* the number that struct frame has for its stream 0 */
};

struct ring_drain {
	const struct frames_listener *listener;
	void *data;
	int64_t since_ns; /* what began earlier is left out */
	struct frame_budget *budget;
};

/* Maps the ring that was sent on a socket. Returns 0, -EAGAIN if none has come yet, or -EPROTO. */
int shared_ring_receive(struct shared_ring *ring, int socket);
void shared_ring_finish(struct shared_ring *ring);

/* Tells the app what to measure. An app of another version is told to measure nothing. */
void shared_ring_tell(const struct shared_ring *ring, bool is_wanted);

/* Returns false if the ring's positions make no sense. */
bool shared_ring_drain(struct shared_ring *ring, struct sender *sender,
		       const struct ring_drain *drain);

/* Reports the frames that have yet to end, or that the app is of another version. */
void shared_ring_report_state(const struct shared_ring *ring, const struct sender *sender,
			      const struct ring_drain *drain);

#endif
