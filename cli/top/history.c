#include "cli/top/history.h"

#include <float.h>
#include <string.h>

#include "base/util.h"

struct gpu_history {
	uint32_t id;
	struct top_graph graphs[GAUGE_COUNT];
};

double top_graph_mean(const struct top_graph *graph, size_t count)
{
	double sum = 0, known = 0;
	for (size_t i = 0; i < MIN(count, GRAPH_LENGTH); i++) {
		if (!isnan(graph->values[i])) {
			sum += graph->values[i];
			known++;
		}
	}
	return known ? sum / known : NAN;
}

double top_graph_peak(const struct top_graph *graph, size_t count)
{
	double peak = NAN;
	for (size_t i = 0; i < MIN(count, GRAPH_LENGTH); i++) {
		if (isnan(peak) || graph->values[i] > peak)
			peak = graph->values[i];
	}
	return peak;
}

/* `steps` is how many periods have passed, and GRAPH_LENGTH empties the graph. */
static void advance(struct top_graph *graph, size_t steps, double value, double top)
{
	memmove(graph->values + steps, graph->values, (GRAPH_LENGTH - steps) * sizeof(double));
	for (size_t i = 0; i < steps; i++)
		graph->values[i] = NAN;
	graph->values[0] = value;
	graph->top = top;
}

struct top_graph *top_history_of(struct top_history *history, uint32_t gpu_id)
{
	array_for_each(struct gpu_history, gpu, &history->gpus) {
		if (gpu->id == gpu_id)
			return gpu->graphs;
	}
	struct gpu_history *gpu = array_add(&history->gpus, sizeof(*gpu));
	gpu->id = gpu_id;
	for (size_t i = 0; i < GAUGE_COUNT; i++)
		advance(&gpu->graphs[i], GRAPH_LENGTH, NAN, NAN);
	return gpu->graphs;
}

/* The app with the highest rate, but the one that is shown stays for as long as it draws. */
static const Gputap__LiveProcess *choose_app(const Gputap__Reading *reading, int32_t shown_pid)
{
	const Gputap__LiveProcess *best = NULL;
	double best_rank = -1;
	for (size_t i = 0; i < reading->n_processes; i++) {
		const Gputap__LiveProcess *process = reading->processes[i];
		double rank = process->frames ? process->frames->per_second : -1;
		if (process->frames && process->pid == shown_pid)
			rank = rank > 0 ? INFINITY : DBL_MIN;
		if (rank > best_rank) {
			best = process;
			best_rank = rank;
		}
	}
	return best;
}

static void add_app(struct top_history *history, const Gputap__Reading *reading, size_t steps)
{
	const Gputap__LiveProcess *app = history->app = choose_app(reading, history->app_pid);
	int32_t pid = app ? app->pid : 0;
	if (pid != history->app_pid)
		steps = GRAPH_LENGTH;
	history->app_pid = pid;
	if (!app)
		return;
	advance(&history->frame_rate, steps, reading_frame_rate(app), NAN);
	advance(&history->frame_gpu_ms, steps, reading_frame_gpu_ms(app), NAN);
}

void top_history_add(struct top_history *history, const Gputap__Reading *reading, int64_t period_ns)
{
	int64_t slot = MAX(reading->elapsed_ns / period_ns, history->slot);
	size_t steps = (size_t)MIN(slot - history->slot, GRAPH_LENGTH);
	history->slot = slot;
	for (size_t i = 0; i < reading->n_gpus; i++) {
		const Gputap__LiveGpu *gpu = reading->gpus[i];
		struct top_graph *graphs = top_history_of(history, gpu->id);
		for (size_t j = 0; j < GAUGE_COUNT; j++) {
			const struct top_gauge *gauge = &top_gauges[j];
			advance(&graphs[j], steps,
				reading_value(reading_gpu_counter(gpu, gauge->role)),
				gauge_top(gauge, gpu));
		}
	}
	add_app(history, reading, steps);
}

void top_history_finish(struct top_history *history)
{
	array_finish(&history->gpus);
}
