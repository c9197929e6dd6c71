#include "daemon/configured_watch.h"

#include "base/clock.h"
#include "base/log.h"

#define RETRY_NS (10 * NS_PER_S)

/* What the GPUs lack stops no start, but clients that came first may have taken their counters. */
static void start(void *data)
{
	struct configured_watch *watch = data;
	struct engine *engine = watch->service->engine;
	struct problem problem;
	struct recording *recording = engine_prepare(engine, watch->settings, &problem);
	if (recording) {
		service_start_flight_recorder(watch->service, recording);
	} else {
		log_error("the configured flight recorder cannot start: %s", problem.text);
		watch->is_mistaken = problem.is_mistake;
		timer_set(watch->timer, clock_now_ns() + RETRY_NS);
	}
	inventory_release(engine->inventory, &watch->hold);
}

static void await_gpus(void *data, uint32_t events)
{
	(void)events;
	struct configured_watch *watch = data;
	inventory_hold(watch->service->engine->inventory, &watch->hold);
}

void configured_watch_init(struct configured_watch *watch, struct service *service,
			   const Gputap__Settings *settings)
{
	*watch = (struct configured_watch){
		.service = service,
		.settings = settings,
		.hold = { start, watch },
		.timer = loop_timer(service->engine->loop, await_gpus, watch),
	};
	if (settings->watch)
		await_gpus(watch, 0);
}

void configured_watch_finish(struct configured_watch *watch)
{
	watch_destroy(watch->timer);
	inventory_release(watch->service->engine->inventory, &watch->hold);
}
