/* One trace's use of the data source, from traced's order to start until its order to stop. */
#ifndef DAEMON_PERFETTO_INSTANCE_H
#define DAEMON_PERFETTO_INSTANCE_H

#include "daemon/engine.h"
#include "daemon/perfetto/buffer.h"

struct traced_instance {
	uint64_t id;
	struct engine *engine;
	struct traced_buffer *buffer;
	struct array *list;
	struct traced_writer writer;
	Perfetto__DataSourceConfig *config;
	struct inventory_hold hold;
	struct recording *recording; /* NULL before and after, and if there is nothing to record */
	bool is_stopping;
};

/* It stays in `list`, an array of struct traced_instance *, until it is destroyed. */
void instance_start(struct engine *engine, struct traced_buffer *buffer, struct array *list,
		    const Perfetto__Command__Start *order);

/* Destroys it, and tells traced, once its last packet is sent. That may be now. */
void instance_stop(struct traced_instance *instance);

/* Destroys it now. Its recording ends a little later, unheard. */
void instance_destroy(struct traced_instance *instance);

/* Sends METHOD_STARTED or METHOD_STOPPED. */
void instance_notify(struct port *port, enum method method, uint64_t id);

#endif
