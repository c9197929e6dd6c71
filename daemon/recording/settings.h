/* Checks a recording's settings: their ranges, and whether the GPUs have what they name. */
#ifndef DAEMON_RECORDING_SETTINGS_H
#define DAEMON_RECORDING_SETTINGS_H

#include "daemon/recording/rules.h"
#include "daemon/recording/selection.h"

bool settings_check_ranges(const Gputap__Settings *settings, struct problem *problem);

/*
 * Checks the selection's settings, fills in the rules, and adds their counters to the selection.
 * With `has_frames`, having no counter is no error.
 */
bool settings_check(struct counter_selection *selection, struct watch_rules *rules, bool has_frames,
		    struct problem *problem);

/*
 * Adds a struct problem for each thing that is named and not there now. Frames are not asked about.
 */
void settings_find_missing(struct counter_selection *selection, const struct watch_rules *rules,
			   bool has_frames, struct array *problems);

/* Whether the recording starts in spite of those. */
bool settings_wait(const Gputap__Settings *settings);

#endif
