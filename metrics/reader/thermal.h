/* Thermal zones and cooling devices. A phone has dozens, so each kind gives one track. */
#ifndef METRICS_READER_THERMAL_H
#define METRICS_READER_THERMAL_H

#include "metrics/reader/reader.h"

void thermal_finish(struct reader *reader);

/* These read two of ftrace's events. */
void thermal_read_temperature(struct reader *reader, const struct wire_record *zone,
			      int64_t time_ns);
void thermal_read_cooling(struct reader *reader, const struct wire_record *cooler, int64_t time_ns);

/* Returns false for a malformed zone of SysStats. */
bool thermal_read_polled_zone(struct reader *reader, struct bytes zone, int64_t time_ns);

#endif
