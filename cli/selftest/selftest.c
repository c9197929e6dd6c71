#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "cli/selftest/check.h"
#include "cli/selftest/judge.h"
#include "cli/selftest/outcome.h"
#include "cli/selftest/predictions.h"
#include "cli/selftest/renderer.h"
#include "cli/settings.h"
#include "cli/targets.h"
#include "protos/message.h"

#define SHORTEST_NS NS_PER_S
#define LONGEST_NS (20 * PLAN_USUAL_NS)
#define MOST_IDLE_BUSY 15 /* percent */

struct selftest {
	const struct call *call;
	struct recording_options options;
	Gputap__Reply *listing; /* has the inventory */
	struct load load;
	struct run *run;
	struct selftest_outcome outcome;
};

static const struct verb_option options[] = {
	{ "duration", 'd', "D", "about how long to take (1m); a short run judges less" },
	{ "period", 'p', "D", "time between samples (10ms)" },
	{ "gpu", 0, "ID", "which GPU, instead of the first" },
	{ "unlock", 0, NULL, "set drivers' global switches, and put them back after" },
	{ 0 },
};

static bool read_options(struct selftest *self, struct problem *problem)
{
	const Gputap__Settings *settings = &self->options.settings;
	if (!settings_from_call(&self->options, self->call, problem))
		return false;
	self->load.duration_ns = settings->duration_ns ? settings->duration_ns : PLAN_USUAL_NS;
	if (self->load.duration_ns < SHORTEST_NS || self->load.duration_ns > LONGEST_NS)
		return problem_set(problem, true, "--duration must be from %s to %s",
				   pretty_duration(SHORTEST_NS).text,
				   pretty_duration(LONGEST_NS).text);
	return settings->n_gpus <= 1 || problem_set(problem, true, "--gpu takes one GPU here");
}

static bool list_gpus(struct selftest *self, struct problem *problem)
{
	struct connection connection;
	bool has_reply = target_ask(&connection, self->call, &REQUEST(LIST, list, true), problem);
	self->listing = connection.reply;
	connection.reply = NULL;
	connection_close(&connection);
	return has_reply &&
	       (self->listing->inventory || problem_set(problem, false, "gputapd listed no GPUs"));
}

static bool choose_gpu(struct selftest *self, struct problem *problem)
{
	const Gputap__Inventory *inventory = self->listing->inventory;
	Gputap__Settings *settings = &self->options.settings;
	Gputap__Gpu *gpu = NULL;
	for (size_t i = 0; !gpu && i < inventory->n_gpus; i++) {
		if (!settings->n_gpus || inventory->gpus[i]->id == settings->gpus[0])
			gpu = inventory->gpus[i];
	}
	if (!gpu)
		return !settings->n_gpus ||
		       problem_set(problem, true,
				   "there is no GPU %u; `gputap list` shows the GPUs",
				   settings->gpus[0]);
	if (!settings->n_gpus && inventory->n_gpus > 1)
		log_info("testing GPU %u; --gpu chooses another", gpu->id);
	self->outcome.gpu = gpu;
	settings->gpus = &gpu->id;
	settings->n_gpus = 1;
	renderer_ask_for(&self->load, gpu);
	return true;
}

static bool is_predicted(const Gputap__Counter *counter)
{
	enum role role = role_of_name(counter->name);
	const struct prediction *prediction = predictions;
	while (prediction->role && prediction->role != role)
		prediction++;
	return prediction->role && !counter->is_per_process;
}

/*
 * The usual set, so that its cost is measured, and the predicted ones that it leaves out as
 * unconfirmed. Returns why there is none to judge, or NULL.
 */
static const char *choose_counters(struct selftest *self)
{
	const Gputap__Gpu *gpu = self->outcome.gpu;
	bool has_any = false;
	struct problem unused;
	recording_options_set(&self->options, "counters", "default", &unused);
	for (size_t i = 0; i < gpu->n_counters; i++) {
		if (!is_predicted(gpu->counters[i]))
			continue;
		has_any = true;
		recording_options_set(&self->options, "counters", gpu->counters[i]->name, &unused);
	}
	/* Counters behind a switch are not listed yet. */
	for (size_t i = 0; call_option(self->call, "unlock") && i < gpu->n_obstacles; i++) {
		if (!gpu->obstacles[i]->switch_path)
			continue;
		has_any = true;
		recording_options_set(&self->options, "counters", "device:*", &unused);
	}
	return has_any ? NULL : "the work predicts none that can be read here; see `gputap doctor`";
}

static void withdraw_verdicts_if_too_busy(struct selftest_outcome *outcome)
{
	outcome->is_too_busy = outcome->idle_busy > MOST_IDLE_BUSY;
	if (!outcome->is_too_busy)
		return;
	array_for_each(struct check, check, &outcome->checks) {
		check->verdict = CHECK_NOT_JUDGED;
		check->reason = "the GPU is too busy";
	}
}

static bool test(struct selftest *self, struct problem *problem)
{
	struct selftest_outcome *outcome = &self->outcome;
	struct load *load = &self->load;
	log_info("drawing known work for about %s; leave the GPU alone meanwhile",
		 pretty_duration(load->duration_ns).text);
	if (!load_run(load, STEP_TIMED, STEP_BEFORE_RECORDING, problem))
		return false;
	judge_timers(load, &outcome->checks);

	const char **reason = &outcome->no_counters_reason;
	*reason = outcome->gpu ? renderer_mismatch(load, self->listing->inventory, outcome->gpu)
			       : "gputap finds no GPU";
	if (*reason || (*reason = choose_counters(self)))
		return true;
	self->run =
		load_record(load, STEP_SETTLING, STEP_LAST_IDLE, &self->options.settings, problem);
	if (!self->run || !load_run(load, STEP_AFTER_RECORDING, STEP_AFTER_RECORDING, problem))
		return false;
	judge_cost(load, &outcome->checks);
	judge_counters(load, self->run, (int32_t)outcome->gpu->id, &outcome->checks);
	outcome->idle_busy = judge_idle_busy(load, self->run, (int32_t)outcome->gpu->id);
	withdraw_verdicts_if_too_busy(outcome);
	return true;
}

static int run(const struct call *call)
{
	struct selftest self = { .call = call,
				 .load = { .call = call, .nodes = "," },
				 .outcome = { .load = &self.load, .idle_busy = NAN } };
	struct problem problem;
	bool has_run = read_options(&self, &problem) && list_gpus(&self, &problem) &&
		       choose_gpu(&self, &problem) && load_prepare(&self.load, &problem) &&
		       test(&self, &problem);
	int status =
		has_run ? outcome_print(&self.outcome, call->format) : call_fail(call, &problem);
	array_finish(&self.outcome.checks);
	run_destroy(self.run);
	load_finish(&self.load);
	message_destroy(self.listing);
	recording_options_finish(&self.options);
	return status;
}

const struct verb selftest_verb = {
	.name = "selftest",
	.purpose = "Draw known work, and check the counters and timers against it",
	.details = "Draws off screen with GLES for about a minute, and prints what each figure\n"
		   "should be, what it was, and a verdict. Leave the GPU alone meanwhile.\n\n"
		   "Exits with 3 if a figure is wrong, and with 4 if none could be judged.\n",
	.options = { options, daemon_options, root_options, format_options },
	.run = run,
};
