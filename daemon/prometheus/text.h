/* A reading in Prometheus's text format. docs/prometheus.md lists the series. */
#ifndef DAEMON_PROMETHEUS_TEXT_H
#define DAEMON_PROMETHEUS_TEXT_H

#include <stdio.h>

#include "protos/control.pb-c.h"

/* Up to max_processes have series, by the GPU memory that they hold. LC_NUMERIC must be "C". */
void prometheus_write(FILE *out, const Gputap__Reading *reading, size_t max_processes);

#endif
