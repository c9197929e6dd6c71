#ifndef CLI_CAPTURE_TAR_H
#define CLI_CAPTURE_TAR_H

#include "cli/destination.h"
#include "protos/capture.pb-c.h"

/* A name that ends in "gz" gets a compressed tar. */
bool capture_save_tar(const Gputap__Capture *capture, struct destination *destination,
		      struct problem *problem);

#endif
