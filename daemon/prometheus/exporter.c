#include "daemon/prometheus/exporter.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "daemon/live/table.h"
#include "daemon/prometheus/text.h"
#include "daemon/prometheus/textfile.h"
#include "protos/optional.h"

/* Many drivers give only the present load, so totals are as good as the sampling is dense. */
#define SAMPLE_PERIOD_NS (100 * NS_PER_MS)
#define RETRY_NS (10 * NS_PER_S)

struct exporter {
	struct engine *engine;
	const struct exporter_settings *settings;
	struct textfile *file;
	struct inventory_hold hold;
	struct loop_watch *timer;
	struct recording *recording; /* NULL until the GPUs are attached */
};

static void write_file(struct exporter *exporter)
{
	engine_drain(exporter->engine);
	struct pool pool = { 0 };
	char *text;
	size_t size;
	FILE *out = or_exit(open_memstream(&text, &size));
	prometheus_write(out, live_table_read(exporter->recording->consumer, &pool),
			 exporter->settings->max_processes);
	if (fclose(out) != 0)
		exit_out_of_memory();
	pool_finish(&pool);
	textfile_replace(exporter->file, text, size);
}

static void on_timer(void *data, uint32_t events)
{
	(void)events;
	struct exporter *exporter = data;
	if (!exporter->recording) {
		inventory_hold(exporter->engine->inventory, &exporter->hold);
		return;
	}
	timer_set(exporter->timer, clock_now_ns() + exporter->settings->period_ns);
	write_file(exporter);
}

static void start(void *data)
{
	struct exporter *exporter = data;
	/* Like the configured flight recorder, it goes without the GPUs and counters it lacks. */
	Gputap__Watch watch = GPUTAP__WATCH__INIT;
	SET_OPTIONAL(&watch, waits, true);
	Gputap__Settings settings = GPUTAP__SETTINGS__INIT;
	settings.watch = &watch;
	settings.counters = exporter->settings->max_processes ? "default" : "device:default";
	SET_OPTIONAL(&settings, period_ns, SAMPLE_PERIOD_NS);
	SET_OPTIONAL(&settings, spares_hardware, true);

	struct problem problem;
	exporter->recording = engine_prepare(exporter->engine, &settings, &problem);
	if (exporter->recording) {
		live_table_choose_errors(&exporter->recording->selection);
		struct consumer *table = live_table_create();
		table->error = textfile_error(exporter->file);
		engine_start(exporter->engine, exporter->recording, RECORDING_LIVE, table);
	} else {
		log_error("cannot sample for %s: %s", exporter->settings->path, problem.text);
	}
	int64_t wait_ns =
		exporter->recording ? MIN(exporter->settings->period_ns, NS_PER_S) : RETRY_NS;
	timer_set(exporter->timer, clock_now_ns() + wait_ns);
	inventory_release(exporter->engine->inventory, &exporter->hold);
}

int exporter_create(struct exporter **created, struct engine *engine,
		    const struct exporter_settings *settings)
{
	*created = NULL;
	if (!settings->path)
		return 0;
	struct textfile *file;
	int error = textfile_create(&file, engine->loop, settings->path);
	if (error)
		return error;
	struct exporter *exporter = *created = xcalloc(1, sizeof(*exporter));
	*exporter = (struct exporter){
		.engine = engine,
		.settings = settings,
		.file = file,
		.hold = { start, exporter },
		.timer = loop_timer(engine->loop, on_timer, exporter),
	};
	inventory_hold(engine->inventory, &exporter->hold);
	return 0;
}

void exporter_destroy(struct exporter *exporter)
{
	if (!exporter)
		return;
	watch_destroy(exporter->timer);
	inventory_release(exporter->engine->inventory, &exporter->hold);
	if (exporter->recording) {
		exporter->recording->consumer->error = "";
		engine_stop(exporter->engine, exporter->recording);
	}
	textfile_destroy(exporter->file);
	free(exporter);
}
