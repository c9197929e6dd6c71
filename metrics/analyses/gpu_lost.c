/* A GPU was reset or went away, or an app's driver said that it had. */
#include <stdlib.h>

#include "base/clock.h"
#include "metrics/analyses/wording.h"
#include "protos/vocabulary.h"

#define MOST_FINDINGS 4

/* The kernel and the app's driver report one loss at different moments. */
#define SAME_LOSS_NS (10 * NS_PER_S)

/* NVIDIA's GPUs stay in sysfs, so their loss shows only as a gap with one of these reasons. */
#define GAP_REASON_OFF_THE_BUS "the GPU has fallen off the bus"
#define GAP_REASON_NEEDS_RESET "the GPU needs a reset"

#define READ_THE_LOG "Look in the kernel's log for the driver's report of that moment."

/* The losses of one GPU. */
struct loss {
	int32_t gpu_id;
	const char *what; /* of the first */
	int64_t first_ns;
	unsigned resets;
};

static struct loss *note_loss(struct array *losses, int32_t gpu_id, int64_t time_ns,
			      const char *what)
{
	array_for_each(struct loss, loss, losses) {
		if (loss->gpu_id != gpu_id)
			continue;
		if (time_ns < loss->first_ns)
			*loss = (struct loss){ gpu_id, what, time_ns, loss->resets };
		return loss;
	}
	if (array_count(losses, struct loss) == MOST_FINDINGS)
		return NULL;
	struct loss *loss = array_add(losses, sizeof(*loss));
	*loss = (struct loss){ gpu_id, what, time_ns, 0 };
	return loss;
}

static struct array losses_of_gpus(const struct run *run)
{
	struct array losses = { 0 };
	array_for_each(const struct mark, mark, &run->marks) {
		bool is_reset = strcmp(mark->name, DEVICE_RESET) == 0;
		if (mark->kind != MARK_DEVICE || !(is_reset || !strcmp(mark->name, DEVICE_REMOVED)))
			continue;
		struct loss *loss =
			note_loss(&losses, mark->gpu_id, mark->time_ns,
				  is_reset ? "was reset" : "disappeared from the system");
		if (loss)
			loss->resets += is_reset;
	}
	array_for_each(struct gap *const, gap, &run->gaps) {
		if (strcmp((*gap)->reason, GAP_REASON_OFF_THE_BUS) == 0)
			note_loss(&losses, (*gap)->gpu_id, (*gap)->first_ns, "fell off the bus");
		else if (strcmp((*gap)->reason, GAP_REASON_NEEDS_RESET) == 0)
			note_loss(&losses, (*gap)->gpu_id, (*gap)->first_ns,
				  "failed, and needs a reset");
	}
	return losses;
}

static void say_loss(struct run *run, const struct loss *loss)
{
	struct finding *finding =
		finding_begin(run, &gpu_lost_analysis, loss->first_ns, loss->gpu_id, 0, NULL);
	say_when(finding, run, loss->first_ns);
	finding_say(finding, "GPU %d %s.", (int)loss->gpu_id, loss->what);
	if (loss->resets > 1)
		finding_say(finding, " It was reset %u times in all.", loss->resets);
	finding->advice = READ_THE_LOG;
}

static void say_device_lost(struct run *run, const struct frames *frames)
{
	int64_t time_ns = frames->device_lost_ns;
	struct process_label app = process_label(frames->process, frames->pid);
	size_t told = 0;
	array_for_each(struct finding, finding, &run->findings) {
		if (finding->kind != gpu_lost_analysis.kind)
			continue;
		if (finding->pid == frames->pid || ++told == MOST_FINDINGS)
			return;
		if (!finding->pid && llabs(finding->time_ns - time_ns) < SAME_LOSS_NS) {
			finding_say(finding, " %s lost its device.", app.text);
			finding->pid = frames->pid;
			finding->process = frames->process;
			return;
		}
	}
	struct finding *finding =
		finding_begin(run, &gpu_lost_analysis, time_ns, gpu_of_process(run, frames->pid),
			      frames->pid, frames->process);
	say_when(finding, run, time_ns);
	finding_say(finding, "the driver told %s that its device was lost.", app.text);
	finding->advice = READ_THE_LOG;
}

static void find_losses(struct run *run)
{
	struct array losses = losses_of_gpus(run);
	array_for_each(const struct loss, loss, &losses)
		say_loss(run, loss);
	array_finish(&losses);
	const struct array *lists[] = { &run->frames, &run->submissions };
	for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
		array_for_each(struct frames *const, frames, lists[i]) {
			if ((*frames)->device_lost_ns && (*frames)->is_judged)
				say_device_lost(run, *frames);
		}
	}
}

const struct analysis gpu_lost_analysis = {
	.kind = "gpu_lost",
	.headline = "a lost GPU",
	.subject = ABOUT_RUN,
	.find_in_run = find_losses,
};
