#ifndef CLI_LAYER_H
#define CLI_LAYER_H

/*
 * Sets up this process's environment so that the commands it starts load the GL layer and send
 * their frames to `frames_socket`. Says so if the layer cannot be found.
 */
void layer_prepare_environment(const char *frames_socket);

/* Says what that environment is, for an app that the user starts. */
void layer_explain_preloading(const char *frames_socket);

#endif
