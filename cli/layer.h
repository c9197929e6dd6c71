/* The GL and Vulkan layers, as apps on this computer get them. */
#ifndef CLI_LAYER_H
#define CLI_LAYER_H

#include <stdbool.h>

#include "cli/environment.h"

/*
 * Adds what makes a command load both layers and send its frames to `frames_socket`. Says so if a
 * layer cannot be used.
 */
void layer_prepare_environment(struct environment *environment, const char *frames_socket,
			       bool wants_passes);

/* Says what that environment is, for an app that the user starts. */
void layer_explain_environment(const char *frames_socket);

/* Says why a command that ran in that environment gave no frames. */
void layer_explain_no_frames(const char *program);

#endif
