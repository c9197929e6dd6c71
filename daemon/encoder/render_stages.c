#include "daemon/encoder/render_stages.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "protos/optional.h"
#include "protos/vocabulary.h"

#define MAX_QUEUES_PER_STREAM 256
#define INTERNED_SLOTS 4096 /* a name that loses its slot is just interned again */
#define MAX_EXTRAS 12

#define SEQUENCE_STATE_CLEARED 1
#define SEQUENCE_NEEDS_STATE 2
#define CONTEXT_API_VULKAN 2

struct interned_name {
	uint64_t hash;
	uint64_t iid;
};

struct stage_queue {
	uint16_t queue;
	uint64_t iid;
};

/* What one packet has to intern. */
struct interning {
	Perfetto__InternedData data;
	Perfetto__InternedData__Stage specs[2], *spec_pointers[2];
	Perfetto__InternedData__Context context, *context_pointer;
	char queue_name[96];
};

struct extras {
	Perfetto__GpuRenderStageEvent__Extra items[MAX_EXTRAS], *pointers[MAX_EXTRAS];
	char numbers[MAX_EXTRAS][24];
	size_t count;
};

static uint64_t hash_of(uint64_t seed, const char *text)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325) + seed * UINT64_C(0x9e3779b97f4a7c15);
	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
	return hash;
}

/* Its iid is 0 if the name has yet to be interned. */
static struct interned_name *find_name(struct render_stages *stages, uint64_t hash)
{
	struct interned_name *name = &stages->interned[(hash ^ hash >> 32) % INTERNED_SLOTS];
	if (name->hash != hash)
		*name = (struct interned_name){ .hash = hash };
	return name;
}

static void add_spec(struct interning *interning, uint64_t iid, const char *name, int32_t category)
{
	size_t index = interning->data.n_gpu_specifications++;
	Perfetto__InternedData__Stage *spec = &interning->specs[index];
	perfetto__interned_data__stage__init(spec);
	SET_OPTIONAL(spec, iid, iid);
	SET_OPTIONAL(spec, category, category);
	spec->name = (char *)name;
	interning->spec_pointers[index] = spec;
	interning->data.gpu_specifications = interning->spec_pointers;
}

/*
 * Queues and stages share their ids, so queues take the odd ones. Viewers keep a table by a queue's
 * id for the whole trace, so that is small and never changes. Returns 0 if there are too many.
 */
static uint64_t queue_iid(struct render_stages *stages, struct stream_track *track, uint16_t queue)
{
	array_for_each(struct stage_queue, known, &track->queues) {
		if (known->queue == queue)
			return known->iid;
	}
	if (array_count(&track->queues, struct stage_queue) == MAX_QUEUES_PER_STREAM)
		return 0;
	struct stage_queue *added = array_add(&track->queues, sizeof(*added));
	*added = (struct stage_queue){ queue, 2 * stages->queue_count++ + 1 };
	return added->iid;
}

static void intern_queue(struct render_stages *stages, struct interning *interning, uint64_t iid,
			 uint64_t context, const struct frame *work)
{
	struct interned_name *name = find_name(stages, hash_of(FRAME_KIND_COUNT + iid, ""));
	if (name->iid)
		return;
	name->iid = iid;
	const char *slash = strrchr(work->process_name, '/');
	format_into(interning->queue_name, sizeof(interning->queue_name), "%.48s %d, queue %u.%u",
		    slash ? slash + 1 : work->process_name, work->pid,
		    FRAME_QUEUE_FAMILY(work->queue), FRAME_QUEUE_INDEX(work->queue));
	text_make_utf8(interning->queue_name);
	add_spec(interning, iid, interning->queue_name, STAGE_CATEGORY_SUBMISSION);

	perfetto__interned_data__context__init(&interning->context);
	SET_OPTIONAL(&interning->context, iid, context);
	SET_OPTIONAL(&interning->context, pid, work->pid);
	SET_OPTIONAL(&interning->context, api, CONTEXT_API_VULKAN);
	interning->context_pointer = &interning->context;
	interning->data.graphics_contexts = &interning->context_pointer;
	interning->data.n_graphics_contexts = 1;
}

static uint64_t intern_stage(struct render_stages *stages, struct interning *interning,
			     const struct frame *work)
{
	static const int32_t categories[FRAME_KIND_COUNT] = {
		[FRAME_KIND_SUBMISSION] = STAGE_CATEGORY_SUBMISSION,
		[FRAME_KIND_PASS] = STAGE_CATEGORY_PASS,
		[FRAME_KIND_DISPATCH] = STAGE_CATEGORY_DISPATCH,
	};
	struct interned_name *name = find_name(stages, hash_of(work->kind, work->pass_name));
	if (!name->iid) {
		name->iid = 2 * ++stages->stage_count;
		add_spec(interning, name->iid, work->pass_name, categories[work->kind]);
	}
	return name->iid;
}

static void add_text(struct extras *extras, const char *name, const char *text)
{
	if (!text)
		return;
	Perfetto__GpuRenderStageEvent__Extra *extra = &extras->items[extras->count];
	*extra =
		(Perfetto__GpuRenderStageEvent__Extra)PERFETTO__GPU_RENDER_STAGE_EVENT__EXTRA__INIT;
	extra->name = (char *)name;
	extra->value = (char *)text;
	extras->pointers[extras->count++] = extra;
}

static void add_number(struct extras *extras, const char *name, int64_t number, int64_t least)
{
	if (number < least)
		return;
	char *text = extras->numbers[extras->count];
	format_into(text, sizeof(extras->numbers[0]), "%" PRId64, number);
	add_text(extras, name, text);
}

static void add_extras(struct extras *extras, const struct frame *work)
{
	static const char *const statistic_names[FRAME_STATISTIC_COUNT] = {
		[FRAME_VERTICES] = "vertices",
		[FRAME_PRIMITIVES] = "primitives",
		[FRAME_FRAGMENTS] = "fragments",
		[FRAME_COMPUTE_INVOCATIONS] = "compute_invocations",
	};
	extras->count = 0;
	add_number(extras, "frame", work->number, 1);
	if (work->kind == FRAME_KIND_SUBMISSION) {
		add_number(extras, "tid", work->tid, 1);
		add_number(extras, "cpu_ns", work->cpu_ns, 0);
	}
	for (size_t i = 0; work->statistics && i < FRAME_STATISTIC_COUNT; i++)
		add_number(extras, statistic_names[i], work->statistics[i], 0);
	add_number(extras, "unplaced",
		   work->gpu_ns != FRAME_UNKNOWN && work->gpu_begin_ns == FRAME_UNKNOWN, 1);
	add_number(extras, "discarded", work->discarded, 1);
	add_number(extras, "device_lost", work->is_device_lost, 1);
	add_text(extras, "no_gpu_reason", work->no_gpu_reason);
}

bool render_stages_add(struct render_stages *stages, struct stream_track *track,
		       const struct frame *work, struct packets *out)
{
	uint64_t queue = queue_iid(stages, track, work->queue);
	if (!queue)
		return false;
	Perfetto__GpuRenderStageEvent event = PERFETTO__GPU_RENDER_STAGE_EVENT__INIT;
	PACKET_OF(gpu_render_stage_event, GPU_RENDER_STAGE_EVENT, &event);
	SET_OPTIONAL(&packet, sequence_flags,
		     SEQUENCE_NEEDS_STATE | (stages->interned ? 0 : SEQUENCE_STATE_CLEARED));
	if (!stages->interned)
		stages->interned = xcalloc(INTERNED_SLOTS, sizeof(*stages->interned));

	struct interning interning = { .data = PERFETTO__INTERNED_DATA__INIT };
	intern_queue(stages, &interning, queue, track->on_cpu.uuid, work);
	SET_OPTIONAL(&event, stage_iid, intern_stage(stages, &interning, work));
	packet.interned_data = interning.data.n_gpu_specifications ? &interning.data : NULL;

	SET_OPTIONAL(&event, event_id, ++stages->event_count);
	SET_OPTIONAL(&event, hw_queue_iid, queue);
	SET_OPTIONAL(&event, context, track->on_cpu.uuid);
	SET_OPTIONAL(&event, submission_id, work->submission);
	if (work->gpu_ns != FRAME_UNKNOWN)
		SET_OPTIONAL(&event, duration, (uint64_t)work->gpu_ns);
	struct extras extras;
	add_extras(&extras, work);
	event.extra_data = extras.pointers;
	event.n_extra_data = extras.count;
	packets_add(out,
		    work->gpu_begin_ns != FRAME_UNKNOWN ? work->gpu_begin_ns : work->cpu_begin_ns,
		    &packet);
	return true;
}

void render_stages_end_write(struct render_stages *stages)
{
	free(stages->interned);
	stages->interned = NULL;
	stages->stage_count = 0;
}
