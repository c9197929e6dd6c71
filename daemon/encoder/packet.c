#include "daemon/encoder/packet.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/util.h"
#include "protos/framing.h"
#include "protos/optional.h"

#define TAG_TIMESTAMP 0x40        /* TracePacket.timestamp */
#define TAG_SEQUENCE_ID 0x50      /* TracePacket.trusted_packet_sequence_id */
#define TAG_COUNTER_EVENT 0x1a2   /* TracePacket.gpu_counter_event */
#define TAG_COUNTER 0x12          /* GpuCounterEvent.counters */
#define TAG_HIDDEN_COUNTER 0x1f42 /* GpuCounterEvent.gputap_counters */
#define TAG_COUNTER_ID 0x08
#define TAG_INT_VALUE 0x10
#define TAG_DOUBLE_VALUE 0x19

/* Returns room for the rest of a packet. The time goes first, so that it can be added later. */
static uint8_t *begin_packet(struct packets *packets, int64_t time_ns, size_t rest_size)
{
	uint8_t time[1 + VARINT_MAX] = { TAG_TIMESTAMP }, head[PACKET_HEAD_MAX];
	size_t time_size = time_ns > 0 ? 1 + put_varint(time + 1, (uint64_t)time_ns) : 0;
	array_append(&packets->bytes, head, packet_head_write(head, time_size + rest_size));
	array_append(&packets->bytes, time, time_size);
	return array_add(&packets->bytes, rest_size);
}

ProtobufCBinaryData packets_next(const uint8_t **at)
{
	uint64_t size;
	const uint8_t *body = *at + packet_head_read(*at, PACKET_HEAD_MAX, &size);
	*at = body + size;
	return (ProtobufCBinaryData){ (size_t)size, (uint8_t *)body };
}

void packets_add(struct packets *packets, int64_t time_ns, Perfetto__TracePacket *packet)
{
	packet->has_trusted_packet_sequence_id = packets->sequence_id != 0;
	packet->trusted_packet_sequence_id = packets->sequence_id;
	size_t size = perfetto__trace_packet__get_packed_size(packet);
	perfetto__trace_packet__pack(packet, begin_packet(packets, time_ns, size));
}

void packets_add_with_time(struct packets *packets, int64_t time_ns, const uint8_t *from,
			   size_t size)
{
	for (const uint8_t *at = from; at && at < from + size;) {
		ProtobufCBinaryData body = packets_next(&at);
		memcpy(begin_packet(packets, time_ns, body.len), body.data, body.len);
	}
}

void packets_add_clocks(struct packets *packets)
{
	static const struct {
		uint32_t perfetto_id;
		clockid_t clock;
	} kinds[] = {
		{ PERFETTO__CLOCK_SNAPSHOT__BUILTIN_CLOCK__BOOTTIME, CLOCK_BOOTTIME },
		{ PERFETTO__CLOCK_SNAPSHOT__BUILTIN_CLOCK__MONOTONIC, CLOCK_MONOTONIC },
		{ PERFETTO__CLOCK_SNAPSHOT__BUILTIN_CLOCK__MONOTONIC_RAW, CLOCK_MONOTONIC_RAW },
		{ PERFETTO__CLOCK_SNAPSHOT__BUILTIN_CLOCK__REALTIME, CLOCK_REALTIME },
	};
	Perfetto__ClockSnapshot__Clock clocks[ARRAY_LEN(kinds)], *pointers[ARRAY_LEN(kinds)];
	for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
		pointers[i] = &clocks[i];
		perfetto__clock_snapshot__clock__init(&clocks[i]);
		SET_OPTIONAL(&clocks[i], clock_id, kinds[i].perfetto_id);
		SET_OPTIONAL(&clocks[i], timestamp, (uint64_t)clock_read_ns(kinds[i].clock));
	}

	Perfetto__ClockSnapshot snapshot = PERFETTO__CLOCK_SNAPSHOT__INIT;
	snapshot.clocks = pointers;
	snapshot.n_clocks = ARRAY_LEN(pointers);
	PACKET_OF(clock_snapshot, CLOCK_SNAPSHOT, &snapshot);
	packets_add(packets, 0, &packet);
}

static void add_track(struct packets *packets, int64_t time_ns, uint64_t uuid, uint64_t parent_uuid,
		      Perfetto__TrackDescriptor *track)
{
	SET_OPTIONAL(track, uuid, uuid);
	if (parent_uuid)
		SET_OPTIONAL(track, parent_uuid, parent_uuid);
	PACKET_OF(track_descriptor, TRACK_DESCRIPTOR, track);
	packets_add(packets, time_ns, &packet);
}

void packets_add_track(struct packets *packets, uint64_t uuid, uint64_t parent_uuid,
		       const char *name)
{
	Perfetto__TrackDescriptor track = PERFETTO__TRACK_DESCRIPTOR__INIT;
	track.name = (char *)name;
	add_track(packets, 0, uuid, parent_uuid, &track);
}

void packets_add_counter_track(struct packets *packets, uint64_t uuid, uint64_t parent_uuid,
			       const char *name, const char *unit, const char *key)
{
	Perfetto__TrackDescriptor__Counter counter = PERFETTO__TRACK_DESCRIPTOR__COUNTER__INIT;
	counter.unit_name = (char *)unit;
	counter.gputap_key = (char *)key;
	Perfetto__TrackDescriptor track = PERFETTO__TRACK_DESCRIPTOR__INIT;
	track.name = (char *)name;
	track.counter = &counter;
	add_track(packets, 0, uuid, parent_uuid, &track);
}

void packets_add_thread(struct packets *packets, uint64_t uuid, int32_t pid, int32_t tid,
			const char *name)
{
	Perfetto__TrackDescriptor__Thread thread = PERFETTO__TRACK_DESCRIPTOR__THREAD__INIT;
	SET_OPTIONAL(&thread, pid, pid);
	SET_OPTIONAL(&thread, tid, tid);
	thread.thread_name = name[0] ? (char *)name : NULL;
	Perfetto__TrackDescriptor track = PERFETTO__TRACK_DESCRIPTOR__INIT;
	track.thread = &thread;
	add_track(packets, 0, uuid, 0, &track);
}

void packets_add_gpu_info(struct packets *packets, Perfetto__GpuInfo *info)
{
	PACKET_OF(gpu_info, GPU_INFO, info);
	packets_add(packets, 0, &packet);
}

static void add_process_track(struct packets *packets, int64_t time_ns, uint64_t uuid, int32_t pid,
			      const char *name)
{
	Perfetto__TrackDescriptor__Process process = PERFETTO__TRACK_DESCRIPTOR__PROCESS__INIT;
	SET_OPTIONAL(&process, pid, pid);
	process.process_name = name[0] ? (char *)name : NULL;
	Perfetto__TrackDescriptor track = PERFETTO__TRACK_DESCRIPTOR__INIT;
	track.process = &process;
	add_track(packets, time_ns, uuid, 0, &track);
}

void packets_add_process(struct packets *packets, int64_t time_ns, uint64_t uuid, int32_t pid,
			 const char *name)
{
	Perfetto__ProcessTree__Process process = PERFETTO__PROCESS_TREE__PROCESS__INIT;
	SET_OPTIONAL(&process, pid, pid);
	process.cmdline = (char **)&name;
	process.n_cmdline = 1;
	Perfetto__ProcessTree tree = PERFETTO__PROCESS_TREE__INIT;
	tree.processes = (Perfetto__ProcessTree__Process *[]){ &process };
	tree.n_processes = 1;
	PACKET_OF(process_tree, PROCESS_TREE, &tree);
	packets_add(packets, time_ns, &packet);
	add_process_track(packets, time_ns, uuid, pid, name);
}

static void add_ftrace_event(struct packets *packets, int64_t time_ns, Perfetto__FtraceEvent *event)
{
	SET_OPTIONAL(event, timestamp, (uint64_t)time_ns);
	SET_OPTIONAL(event, pid, 0);
	Perfetto__FtraceEventBundle bundle = PERFETTO__FTRACE_EVENT_BUNDLE__INIT;
	SET_OPTIONAL(&bundle, cpu, 0);
	bundle.event = &event;
	bundle.n_event = 1;
	PACKET_OF(ftrace_events, FTRACE_EVENTS, &bundle);
	packets_add(packets, 0, &packet);
}

void packets_add_process_exit(struct packets *packets, int64_t time_ns, int32_t pid)
{
	Perfetto__FtraceEvent__SchedProcessFree freed =
		PERFETTO__FTRACE_EVENT__SCHED_PROCESS_FREE__INIT;
	SET_OPTIONAL(&freed, pid, pid);
	Perfetto__FtraceEvent event = PERFETTO__FTRACE_EVENT__INIT;
	event.event_case = PERFETTO__FTRACE_EVENT__EVENT_SCHED_PROCESS_FREE;
	event.sched_process_free = &freed;
	add_ftrace_event(packets, time_ns, &event);
}

void packets_add_frequency(struct packets *packets, int64_t time_ns, uint32_t gpu_id, double hz)
{
	Perfetto__FtraceEvent__GpuFrequency frequency = PERFETTO__FTRACE_EVENT__GPU_FREQUENCY__INIT;
	SET_OPTIONAL(&frequency, gpu_id, gpu_id);
	SET_OPTIONAL(&frequency, state, (uint32_t)((hz + 500) / 1000));
	Perfetto__FtraceEvent event = PERFETTO__FTRACE_EVENT__INIT;
	event.event_case = PERFETTO__FTRACE_EVENT__EVENT_GPU_FREQUENCY;
	event.gpu_frequency = &frequency;
	add_ftrace_event(packets, time_ns, &event);
}

void packets_add_memory(struct packets *packets, int64_t time_ns, uint32_t gpu_id, int32_t pid,
			double bytes)
{
	Perfetto__GpuMemTotal memory = PERFETTO__GPU_MEM_TOTAL__INIT;
	SET_OPTIONAL(&memory, gpu_id, gpu_id);
	SET_OPTIONAL(&memory, pid, (uint32_t)pid);
	SET_OPTIONAL(&memory, size, (uint64_t)bytes);
	PACKET_OF(gpu_mem_total_event, GPU_MEM_TOTAL_EVENT, &memory);
	packets_add(packets, time_ns, &packet);
}

static void add_track_event(struct packets *packets, int64_t time_ns, uint64_t track, int32_t type,
			    Perfetto__TrackEvent *event)
{
	SET_OPTIONAL(event, type, type);
	SET_OPTIONAL(event, track_uuid, track);
	PACKET_OF(track_event, TRACK_EVENT, event);
	packets_add(packets, time_ns, &packet);
}

static void add_named_event(struct packets *packets, int64_t time_ns, uint64_t track, int32_t type,
			    const struct recording_event *event)
{
	Perfetto__DebugAnnotation notes[MAX_ANNOTATIONS], *pointers[MAX_ANNOTATIONS];
	size_t count = 0;
	for (size_t i = 0; i < MAX_ANNOTATIONS && event->annotations[i].name; i++) {
		const struct event_note *annotation = &event->annotations[i];
		Perfetto__DebugAnnotation *note = pointers[count] = &notes[count];
		perfetto__debug_annotation__init(note);
		note->name = (char *)annotation->name;
		if (annotation->text) {
			note->value_case = PERFETTO__DEBUG_ANNOTATION__VALUE_STRING_VALUE;
			note->string_value = (char *)annotation->text;
		} else {
			note->value_case = PERFETTO__DEBUG_ANNOTATION__VALUE_INT_VALUE;
			note->int_value = annotation->number;
		}
		count += annotation->text || annotation->number != NO_NUMBER;
	}

	Perfetto__TrackEvent message = PERFETTO__TRACK_EVENT__INIT;
	message.name = (char *)event->name;
	message.categories = (char **)&event->category;
	message.n_categories = 1;
	message.debug_annotations = pointers;
	message.n_debug_annotations = count;
	add_track_event(packets, time_ns, track, type, &message);
}

void packets_add_instant(struct packets *packets, int64_t time_ns, uint64_t track,
			 const struct recording_event *event)
{
	add_named_event(packets, time_ns, track, PERFETTO__TRACK_EVENT__TYPE__INSTANT, event);
}

void packets_add_begin(struct packets *packets, int64_t time_ns, uint64_t track,
		       const struct recording_event *event)
{
	add_named_event(packets, time_ns, track, PERFETTO__TRACK_EVENT__TYPE__SLICE_BEGIN, event);
}

void packets_add_end(struct packets *packets, int64_t time_ns, uint64_t track)
{
	Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;
	add_track_event(packets, time_ns, track, PERFETTO__TRACK_EVENT__TYPE__SLICE_END, &event);
}

void packets_add_value(struct packets *packets, int64_t time_ns, uint64_t track, double value)
{
	Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;
	event.value_case = PERFETTO__TRACK_EVENT__VALUE_DOUBLE_COUNTER_VALUE;
	event.double_counter_value = value;
	add_track_event(packets, time_ns, track, PERFETTO__TRACK_EVENT__TYPE__COUNTER, &event);
}

void packets_add_descriptor(struct packets *packets, uint32_t gpu_id,
			    Perfetto__GpuCounterDescriptor *descriptor)
{
	Perfetto__GpuCounterEvent event = PERFETTO__GPU_COUNTER_EVENT__INIT;
	event.counter_descriptor = descriptor;
	SET_OPTIONAL(&event, gpu_id, (int32_t)gpu_id);
	PACKET_OF(gpu_counter_event, GPU_COUNTER_EVENT, &event);
	packets_add(packets, 0, &packet);
}

static size_t put_counter(uint8_t *out, const struct counter_value *counter)
{
	double value = counter->value;
	uint8_t *at = out;
	if (counter->is_hidden)
		at += put_varint(at, TAG_HIDDEN_COUNTER);
	else
		*at++ = TAG_COUNTER;
	uint8_t *length = at++;
	*at++ = TAG_COUNTER_ID;
	at += put_varint(at, counter->id);
	if (!signbit(value) && value < 0x1p53 && value == (double)(int64_t)value) {
		*at++ = TAG_INT_VALUE;
		at += put_varint(at, (uint64_t)value);
	} else {
		*at++ = TAG_DOUBLE_VALUE;
		memcpy(at, &value, sizeof(value));
		at += sizeof(value);
	}
	*length = (uint8_t)(at - length - 1);
	return (size_t)(at - out);
}

/* This is nearly every packet of a trace, so it does without protobuf-c's two passes. */
void packets_add_counters(struct packets *packets, int64_t time_ns,
			  const struct counter_value *values, size_t count)
{
	_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "doubles are copied as they are");
	uint8_t head[3 * VARINT_MAX];
	size_t head_size = 0, body_size = 0;
	size_t room = count * 2 * VARINT_MAX;
	if (packets->scratch.size <= room)
		array_add(&packets->scratch, room + 1 - packets->scratch.size);
	uint8_t *body = packets->scratch.data;
	for (size_t i = 0; i < count; i++)
		body_size += put_counter(body + body_size, &values[i]);

	if (packets->sequence_id) {
		head[head_size++] = TAG_SEQUENCE_ID;
		head_size += put_varint(head + head_size, packets->sequence_id);
	}
	head_size += put_varint(head + head_size, TAG_COUNTER_EVENT);
	head_size += put_varint(head + head_size, body_size);
	uint8_t *packet = begin_packet(packets, time_ns, head_size + body_size);
	memcpy(packet, head, head_size);
	memcpy(packet + head_size, body, body_size);
}

void packets_finish(struct packets *packets)
{
	array_finish(&packets->bytes);
	array_finish(&packets->scratch);
}
