/* Starts the flight recorder of the configuration file. */
#ifndef DAEMON_CONFIGURED_WATCH_H
#define DAEMON_CONFIGURED_WATCH_H

#include "daemon/control/service.h"

struct configured_watch {
	struct service *service;
	const Gputap__Settings *settings;
	struct inventory_hold hold;
	struct loop_watch *timer;
	bool is_mistaken; /* the settings can never work, and the log says why */
};

/* Does nothing unless settings->watch is set. Borrows what it is given. */
void configured_watch_init(struct configured_watch *watch, struct service *service,
			   const Gputap__Settings *settings);
void configured_watch_finish(struct configured_watch *watch);

#endif
