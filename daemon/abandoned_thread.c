#include "daemon/abandoned_thread.h"

#include "base/array.h"

/* Nothing frees these, since that could call the driver that hung. */
static struct array kept_states;

void thread_abandon(pthread_t thread, void *state)
{
	pthread_detach(thread);
	array_add_pointer(&kept_states, state);
}
