/* Thermal zones and cooling devices. A phone has dozens, so each kind gives one track. */
#ifndef METRICS_READER_THERMAL_H
#define METRICS_READER_THERMAL_H

#include "metrics/reader/reader.h"

void thermal_finish(struct reader *reader);

/*
 * These read two of ftrace's events and a zone of SysStats, and return false for a malformed one.
 */
bool thermal_read_temperature(struct reader *reader, struct bytes event, int64_t time_ns);
bool thermal_read_cooling(struct reader *reader, struct bytes event, int64_t time_ns);
bool thermal_read_polled_zone(struct reader *reader, struct bytes zone, int64_t time_ns);

#endif
