#include "metrics/reader/render_stages.h"

#include <stdlib.h>

#include "metrics/reader/clocks.h"
#include "metrics/reader/frames.h"
#include "metrics/reader/queue_work.h"
#include "metrics/reader/track_events.h"
#include "protos/vocabulary.h"

/* An app may put a frame's number in its labels, so that new names never stop coming. */
#define MAX_NAMES 16384
#define OTHER_NAMES "(names past the limit)"

#define MAX_DIGITS 18

/* What an id of a sequence stands for. */
struct interned_stage {
	const char *name;
	enum frame_kind kind;
	struct frames_identity owner; /* of its latest event, whose entry was this */
	struct frames *frames;
};

struct render_stage_reader {
	struct map interned;   /* struct interned_stage, by sequence and iid */
	struct map names;      /* by a text, the run's copy of it */
	struct map queue_ends; /* int64_t, by context and queue: where its work has reached */
};

struct stage_event {
	uint64_t context, queue_iid, stage_iid;
	bool is_unplaced;
	struct bytes no_gpu_reason;
	struct queue_work work;
};

struct render_stage_reader *render_stages_create(void)
{
	return xcalloc(1, sizeof(struct render_stage_reader));
}

void render_stages_destroy(struct render_stage_reader *stages)
{
	map_finish(&stages->interned, free);
	map_finish(&stages->names, NULL);
	map_finish(&stages->queue_ends, free);
	free(stages);
}

static const char *store_name(struct reader *reader, struct bytes name)
{
	struct map *names = &reader->render_stages->names;
	struct map_key key = { .text = (const char *)name.next,
			       .length = MIN(bytes_left(name), STORE_MAX_TEXT_BYTES) };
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

bool render_stages_read_interned(struct reader *reader, const struct decoded_packet *packet)
{
	struct bytes in = packet->interned_data;
	for (struct wire_field field; wire_next(&in, &field) && reader_is_ok(reader);) {
		if (field.tag != BYTES(INTERNED_STAGES))
			continue;
		struct wire_record spec;
		if (!decode_record(field.bytes, &spec))
			return false;
		struct interned_stage *stage = store_enter(
			reader->run, &reader->render_stages->interned,
			MAP_KEY(packet->sequence_id, spec.numbers[STAGE_SPEC_IID]), sizeof(*stage));
		const char *name = store_name(reader, spec.bytes[STAGE_SPEC_NAME]);
		enum frame_kind kind = kind_of(spec.numbers[STAGE_SPEC_CATEGORY]);
		if (name != stage->name || kind != stage->kind)
			*stage = (struct interned_stage){ .name = name, .kind = kind };
	}
	return true;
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
	for (enum frame_statistic i = 0; i < FRAME_STATISTIC_COUNT; i++) {
		if (bytes_equal(name, frame_statistic_key(i)))
			event->work.statistics[i] = decimal_of(value);
	}
	return in.next == in.end;
}

static bool decode_event(struct bytes in, struct stage_event *event)
{
	*event = (struct stage_event){ .work.gpu_ns = FRAME_UNKNOWN };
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
		else if (field.tag == BYTES(RENDER_STAGE_EXTRA) &&
			 !decode_extra(field.bytes, event))
			return false;
	}
	return in.next == in.end;
}

static struct frames *entry_of(struct reader *reader, struct interned_stage *stage,
			       struct frames_identity owner)
{
	const struct frames_identity *last = &stage->owner;
	if (stage->frames && last->pid == owner.pid && last->process == owner.process &&
	    last->first_name == owner.first_name && last->renderer == owner.renderer)
		return stage->frames;
	owner.kind = stage->kind;
	owner.stream = 0;
	owner.pass = stage->kind == FRAME_KIND_SUBMISSION ? NULL : stage->name;
	stage->owner = owner;
	return stage->frames = frames_get(reader, &owner);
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

bool render_stages_read_event(struct reader *reader, const struct decoded_packet *packet,
			      int64_t time_ns)
{
	struct stage_event event;
	if (!decode_event(packet->payload, &event))
		return false;
	if (time_ns == NO_TIME)
		return true;
	reader_note_time(reader, time_ns);
	int64_t end_ns = checked_time((uint64_t)time_ns + (uint64_t)MAX(event.work.gpu_ns, 0));
	if (end_ns != NO_TIME)
		reader_note_time(reader, end_ns);

	struct frames_identity owner = track_events_stream(reader, event.context);
	struct interned_stage *stage = map_find(&reader->render_stages->interned,
						MAP_KEY(packet->sequence_id, event.stage_iid));
	if (owner.api != FRAME_API_VULKAN || !stage)
		return true;
	event.work.begin_ns = time_ns;
	if (event.no_gpu_reason.next)
		event.work.no_gpu_reason = store_text(reader->run, event.no_gpu_reason);
	if (event.is_unplaced && stage->kind == FRAME_KIND_SUBMISSION)
		place_on_queue(reader, &event);
	queue_work_add(reader, entry_of(reader, stage, owner), &event.work);
	return true;
}
