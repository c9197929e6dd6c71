/* Where a recording's packets go. Every call comes from the control thread, and must not block. */
#ifndef DAEMON_SINKS_SINK_H
#define DAEMON_SINKS_SINK_H

#include "daemon/encoder/encoder.h"

/* While a sink is further behind than this, its recording drops samples and counts them. */
#define SINK_MAX_BACKLOG ENCODER_MAX_BACKLOG

struct sink;

struct sink_ops {
	/* Whole packets. The encoder's state is that at the end of them. */
	void (*write)(struct sink *sink, const struct encoder *encoder, const void *data,
		      size_t size);
	/* The bytes not yet delivered. Asked at each drain. */
	size_t (*backlog)(struct sink *sink);
	/* Optional. Whether a recording that has ended must still wait before it says so. */
	bool (*is_busy)(struct sink *sink);
	void (*destroy)(struct sink *sink);

	/* Optional. A rule has fired; see OWNER_DAEMON. */
	void (*save_history)(struct sink *sink, const struct encoder *encoder, int64_t owner);
};

struct sink {
	const struct sink_ops *ops;
	char path[512];  /* of the file, if there is one */
	char error[512]; /* the latest */
	bool has_failed; /* which ends the recording */
};

#endif
