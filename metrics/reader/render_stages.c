#include "metrics/reader/render_stages.h"

#include <stdlib.h>

#include "metrics/reader/clocks.h"
#include "metrics/reader/frames.h"
#include "metrics/reader/packages.h"
#include "metrics/reader/queue_work.h"
#include "metrics/reader/track_events.h"
#include "protos/vocabulary.h"

/* An app may put a frame's number in its labels, so that new names never stop coming. */
#define MAX_NAMES 16384
#define OTHER_NAMES "(names past the limit)"

#define MAX_DIGITS 18

/* Older producers describe their stages and contexts in an event, for every sequence. */
#define ANY_SEQUENCE (UINT64_C(1) << 32)

/* What an id of a sequence stands for. */
struct interned_stage {
	const char *name;
	enum frame_kind kind;
	struct frames_identity owner; /* of its latest event, whose entry was this */
	struct frames *frames;
};

struct render_stage_reader {
	struct map interned;   /* struct interned_stage, by sequence and iid */
	struct map contexts;   /* int32_t, a pid, by sequence and context */
	struct map names;      /* by a text, the run's copy of it */
	struct map queue_ends; /* int64_t, by context and queue: where its work has reached */
};

struct stage_event {
	uint64_t context, queue_iid, stage_iid;
	uint64_t old_stage_id;
	bool is_unplaced;
	struct bytes no_gpu_reason, specifications;
	struct queue_work work;
};

struct render_stage_reader *render_stages_create(void)
{
	return xcalloc(1, sizeof(struct render_stage_reader));
}

void render_stages_destroy(struct render_stage_reader *stages)
{
	map_finish(&stages->interned, free);
	map_finish(&stages->contexts, free);
	map_finish(&stages->names, NULL);
	map_finish(&stages->queue_ends, free);
	free(stages);
}

static const char *store_name(struct reader *reader, struct bytes name)
{
	struct map *names = &reader->render_stages->names;
	struct map_key key = store_text_key(name);
	const char *stored = map_find(names, key);
	if (stored)
		return stored;
	if (map_count(names) == MAX_NAMES)
		return store_string(reader->run, OTHER_NAMES);
	stored = store_text(reader->run, name);
	store_enter_slowly(reader->run, names, key, 0)->value = (void *)stored;
	return stored;
}

static enum frame_kind kind_of(uint64_t category)
{
	return category == STAGE_CATEGORY_PASS       ? FRAME_KIND_PASS
	       : category == STAGE_CATEGORY_DISPATCH ? FRAME_KIND_DISPATCH
						     : FRAME_KIND_SUBMISSION;
}

static void describe_stage(struct reader *reader, struct map_key key, struct bytes name_bytes,
			   uint64_t category)
{
	struct interned_stage *stage =
		store_enter(reader->run, &reader->render_stages->interned, key, sizeof(*stage));
	const char *name = store_name(reader, name_bytes);
	enum frame_kind kind = kind_of(category);
	if (name != stage->name || kind != stage->kind)
		*stage = (struct interned_stage){ .name = name, .kind = kind };
}

static void describe_context(struct reader *reader, uint64_t sequence,
			     const struct wire_record *context)
{
	int32_t *pid = store_enter(reader->run, &reader->render_stages->contexts,
				   MAP_KEY(sequence, context->numbers[CONTEXT_ID]), sizeof(*pid));
	*pid = MAX((int32_t)context->numbers[CONTEXT_PID], 0);
}

bool render_stages_read_interned(struct reader *reader, const struct decoded_packet *packet)
{
	struct bytes in = packet->interned_data;
	for (struct wire_field field; wire_next(&in, &field) && reader_is_ok(reader);) {
		if (field.tag != BYTES(INTERNED_STAGES) && field.tag != BYTES(INTERNED_CONTEXTS))
			continue;
		struct wire_record spec;
		if (!decode_record(field.bytes, &spec))
			return false;
		if (field.tag == BYTES(INTERNED_CONTEXTS))
			describe_context(reader, packet->sequence_id, &spec);
		else
			describe_stage(
				reader, MAP_KEY(packet->sequence_id, spec.numbers[STAGE_SPEC_IID]),
				spec.bytes[STAGE_SPEC_NAME], spec.numbers[STAGE_SPEC_CATEGORY]);
	}
	return true;
}

static bool read_specifications(struct reader *reader, struct bytes in)
{
	uint64_t stage_id = 0;
	for (struct wire_field field; wire_next(&in, &field) && reader_is_ok(reader);) {
		struct wire_record spec;
		if (!decode_record(field.bytes, &spec))
			return false;
		if (field.tag == BYTES(SPECIFICATIONS_CONTEXT))
			describe_context(reader, ANY_SEQUENCE, &spec);
		else if (field.tag == BYTES(SPECIFICATIONS_STAGE))
			describe_stage(reader, MAP_KEY(ANY_SEQUENCE, stage_id++),
				       spec.bytes[DESCRIPTION_NAME], STAGE_CATEGORY_PASS);
	}
	return in.next == in.end;
}

static int64_t decimal_of(struct bytes text)
{
	if (bytes_left(text) == 0 || bytes_left(text) > MAX_DIGITS)
		return FRAME_UNKNOWN;
	int64_t number = 0;
	for (; text.next < text.end; text.next++) {
		if (*text.next < '0' || *text.next > '9')
			return FRAME_UNKNOWN;
		number = 10 * number + (*text.next - '0');
	}
	return number;
}

static bool decode_extra(struct bytes in, struct stage_event *event)
{
	struct bytes name = { 0 }, value = { 0 };
	for (struct wire_field field; wire_next(&in, &field);) {
		if (field.tag == BYTES(STAGE_EXTRA_NAME))
			name = field.bytes;
		else if (field.tag == BYTES(STAGE_EXTRA_VALUE))
			value = field.bytes;
	}
	if (bytes_equal(name, "unplaced"))
		event->is_unplaced = decimal_of(value) > 0;
	else if (bytes_equal(name, "discarded"))
		event->work.discarded = decimal_of(value) > 0;
	else if (bytes_equal(name, "device_lost"))
		event->work.is_device_lost = decimal_of(value) > 0;
	else if (bytes_equal(name, "no_gpu_reason"))
		event->no_gpu_reason = value;
#pragma GCC unroll 8
	for (enum frame_statistic i = 0; i < FRAME_STATISTIC_COUNT; i++) {
		if (bytes_equal(name, frame_statistic_key(i)))
			event->work.statistics[i] = decimal_of(value);
	}
	return in.next == in.end;
}

static bool decode_event(struct bytes in, struct stage_event *event)
{
	static const struct stage_event empty = { .work.gpu_ns = FRAME_UNKNOWN };
	memcpy(event, &empty, sizeof(empty));
	for (size_t i = 0; i < FRAME_STATISTIC_COUNT; i++)
		event->work.statistics[i] = FRAME_UNKNOWN;
	for (struct wire_field field; wire_next(&in, &field);) {
		if (field.tag == VARINT(RENDER_STAGE_DURATION))
			event->work.gpu_ns = (int64_t)field.number;
		else if (field.tag == VARINT(RENDER_STAGE_CONTEXT))
			event->context = field.number;
		else if (field.tag == VARINT(RENDER_STAGE_QUEUE_IID))
			event->queue_iid = field.number;
		else if (field.tag == VARINT(RENDER_STAGE_STAGE_IID))
			event->stage_iid = field.number;
		else if (field.tag == VARINT(RENDER_STAGE_STAGE_ID))
			event->old_stage_id = (uint32_t)field.number;
		else if (field.tag == BYTES(RENDER_STAGE_SPECIFICATIONS))
			event->specifications = field.bytes;
		else if (field.tag == BYTES(RENDER_STAGE_EXTRA) &&
			 !decode_extra(field.bytes, event))
			return false;
	}
	return in.next == in.end;
}

static struct frames *entry_of(struct reader *reader, struct interned_stage *stage,
			       struct frames_identity *owner)
{
	const struct frames_identity *last = &stage->owner;
	if (stage->frames && last->api == owner->api && last->pid == owner->pid &&
	    last->process == owner->process && last->first_name == owner->first_name &&
	    last->renderer == owner->renderer)
		return stage->frames;
	owner->stream = 0;
	owner->pass = owner->kind == FRAME_KIND_SUBMISSION ? NULL : stage->name;
	stage->owner = *owner;
	return stage->frames = frames_get(reader, owner);
}

/* A submission whose start is unknown has the time of its call, and waited its turn from then. */
static void place_on_queue(struct reader *reader, struct stage_event *event)
{
	struct queue_work *work = &event->work;
	int64_t *end_ns = store_enter(reader->run, &reader->render_stages->queue_ends,
				      MAP_KEY(event->context, event->queue_iid), sizeof(*end_ns));
	work->begin_ns = MAX(work->begin_ns, *end_ns);
	*end_ns = MIN(work->begin_ns + MAX(frames_checked_ns(work->gpu_ns), 0), TIME_LIMIT_NS - 1);
	reader_note_time(reader, *end_ns);
}

/* A driver's own stages are all passes, of the process that has their context. */
static void add_drivers_stage(struct reader *reader, uint32_t sequence_id,
			      const struct stage_event *event, struct interned_stage *stage)
{
	const struct render_stage_reader *stages = reader->render_stages;
	if (!stage && event->stage_iid == 0)
		stage = map_find(&stages->interned, MAP_KEY(ANY_SEQUENCE, event->old_stage_id));
	if (!stage || event->work.gpu_ns == FRAME_UNKNOWN)
		return;
	const int32_t *pid = map_find(&stages->contexts, MAP_KEY(sequence_id, event->context));
	if (!pid)
		pid = map_find(&stages->contexts, MAP_KEY(ANY_SEQUENCE, event->context));
	struct frames_identity owner = { .api = FRAME_API_DISPLAY, .pid = pid ? *pid : 0 };
	owner.kind = stage->kind == FRAME_KIND_SUBMISSION ? FRAME_KIND_PASS : stage->kind;
	queue_work_add(reader, entry_of(reader, stage, &owner), &event->work);
}

bool render_stages_read_event(struct reader *reader, const struct decoded_packet *packet)
{
	struct stage_event event;
	if (!decode_event(packet->payload, &event) ||
	    (event.specifications.next && !read_specifications(reader, event.specifications)))
		return false;
	if (!reader_note_packet(reader, packet))
		return true;
	int64_t end_ns =
		checked_time((uint64_t)packet->time_ns + (uint64_t)MAX(event.work.gpu_ns, 0));
	if (end_ns != NO_TIME)
		reader_note_time(reader, end_ns);

	struct frames_identity owner = track_events_stream(reader, event.context);
	struct interned_stage *stage = map_find(&reader->render_stages->interned,
						MAP_KEY(packet->sequence_id, event.stage_iid));
	event.work.begin_ns = packet->time_ns;
	if (owner.api != FRAME_API_VULKAN)
		add_drivers_stage(reader, packet->sequence_id, &event, stage);
	if (owner.api != FRAME_API_VULKAN || !stage)
		return true;
	owner.kind = stage->kind;
	if (event.no_gpu_reason.next)
		event.work.no_gpu_reason = store_text(reader->run, event.no_gpu_reason);
	event.work.is_submission = stage->kind == FRAME_KIND_SUBMISSION;
	if (event.is_unplaced && event.work.is_submission)
		place_on_queue(reader, &event);
	queue_work_add(reader, entry_of(reader, stage, &owner), &event.work);
	return true;
}

static bool is_drivers_stage(const struct frames *frames)
{
	return frames->api == FRAME_API_DISPLAY && frames->kind != FRAME_KIND_FRAME;
}

void render_stages_name_processes(struct reader *reader)
{
	struct map streams = { 0 };
	array_for_each(struct map_entry *, entry, &reader->frames.entries) {
		struct frames *frames = (*entry)->value;
		if (frames->pid && frames->count > 0 && !is_drivers_stage(frames))
			map_enter(&streams, MAP_KEY(frames->pid, 0))->value = frames;
	}
	array_for_each(struct map_entry *, entry, &reader->frames.entries) {
		struct frames *stage = (*entry)->value;
		if (!is_drivers_stage(stage))
			continue;
		const struct frames *stream = map_find(&streams, MAP_KEY(stage->pid, 0));
		stage->process = stream ? stream->process : packages_of_pid(reader, stage->pid);
		stage->first_name = stream ? stream->first_name : stage->process;
		stage->display.is_bystander = stream && stream->display.is_bystander;
	}
	map_finish(&streams, NULL);
}
