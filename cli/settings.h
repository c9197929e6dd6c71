/* The options that the recording verbs share. */
#ifndef CLI_SETTINGS_H
#define CLI_SETTINGS_H

#include "cli/verb.h"
#include "daemon/options.h"

extern const struct verb_option settings_options[];

/* Call recording_options_finish either way. */
bool settings_from_call(struct recording_options *options, const struct call *call,
			struct problem *problem);

bool settings_have_frame_rule(const Gputap__Settings *settings);

#endif
