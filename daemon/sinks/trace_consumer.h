/* The consumer that encodes a recording as a trace, and gives the packets to a sink. */
#ifndef DAEMON_SINKS_TRACE_CONSUMER_H
#define DAEMON_SINKS_TRACE_CONSUMER_H

#include "daemon/recording/consumer.h"
#include "daemon/sinks/sink.h"

/* Takes the sink. */
struct consumer *trace_consumer_create(struct sink *sink);

#endif
