/* Refuses a recording that the hardware has no room for beside those that are running. */
#ifndef DAEMON_RECORDING_ADMISSION_H
#define DAEMON_RECORDING_ADMISSION_H

#include "base/problem.h"
#include "daemon/recording/selection.h"

bool admission_check(struct counter_selection *selection, struct problem *problem);

#endif
