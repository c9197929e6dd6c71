/* What android.power reports: the battery, and the energy that went through each rail. */
#ifndef METRICS_READER_POWER_H
#define METRICS_READER_POWER_H

#include "metrics/reader/reader.h"

struct power_reader *power_create(void);
void power_destroy(struct power_reader *power);

/* These return false if the packet had to be left out. */
bool power_read_battery(struct reader *reader, const struct decoded_packet *packet);
bool power_read_rails(struct reader *reader, const struct decoded_packet *packet);

/* Takes an EVENT_BATTERY. */
void power_replay_battery(struct reader *reader, const struct sorted_event *event);

#endif
