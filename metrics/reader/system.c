#include "metrics/reader/system.h"

#include "metrics/reader/cpu_clocks.h"
#include "metrics/reader/packages.h"
#include "metrics/reader/thermal.h"

void system_add_frequency(struct reader *reader, int64_t time_ns, uint64_t gpu_id,
			  uint64_t freq_khz, bool is_from_ftrace)
{
	struct sorted_event *added = sorter_add(&reader->sorter, EVENT_FREQUENCY, time_ns);
	added->gpu_id = (int32_t)gpu_id;
	added->value = (uint32_t)freq_khz;
	added->is_from_ftrace = is_from_ftrace;
}

bool system_add_memory(struct reader *reader, int64_t time_ns, struct bytes event,
		       bool is_from_ftrace)
{
	uint64_t total[MEM_TOTAL_SIZE + 1] = { 0 };
	if (!decode_numbers(event, total, ARRAY_LEN(total)))
		return false;
	struct sorted_event *added = sorter_add(&reader->sorter, EVENT_MEMORY, time_ns);
	added->gpu_id = (int32_t)total[MEM_TOTAL_GPU_ID];
	added->pid = (int32_t)total[MEM_TOTAL_PID];
	added->value = (double)total[MEM_TOTAL_SIZE];
	added->is_from_ftrace = is_from_ftrace;
	return true;
}

struct sorted_event *system_add_process(struct reader *reader, enum sorted_event_kind kind,
					int64_t time_ns, uint64_t pid, struct bytes name)
{
	struct sorted_event *added = sorter_add(&reader->sorter, kind, time_ns);
	added->pid = (int32_t)pid;
	added->name = store_text(reader->run, name);
	return added;
}

static bool read_process(struct reader *reader, struct bytes in, int64_t time_ns)
{
	uint64_t pid = 0, uid = 0;
	struct bytes name = { 0 };
	size_t arguments = 0;
	for (struct wire_field field; wire_next(&in, &field);) {
		if (field.tag == VARINT(PROCESS_TREE_PID))
			pid = field.number;
		else if (field.tag == VARINT(PROCESS_TREE_UID))
			uid = field.number;
		else if (field.tag == BYTES(PROCESS_TREE_CMDLINE) && arguments++ == 0)
			name = field.bytes;
	}
	if (in.next != in.end || !name.next)
		return in.next == in.end;

	/* A process that rewrites its command line leaves one argument, with spaces in it. */
	const uint8_t *space = arguments == 1 ? memchr(name.next, ' ', bytes_left(name)) : NULL;
	if (space)
		name.end = space;
	const struct sorted_event *seen =
		system_add_process(reader, EVENT_PROCESS_SEEN, time_ns, pid, name);
	packages_note_process(reader, seen->name, seen->pid, (uint32_t)uid, time_ns);
	return true;
}

bool system_read_process_tree(struct reader *reader, const struct decoded_packet *packet)
{
	int64_t time_ns = packet->time_ns == NO_TIME ? MAX(reader->last_ns, 0) : packet->time_ns;
	struct bytes in = packet->payload;
	for (struct wire_field field; wire_next(&in, &field) && reader_is_ok(reader);) {
		if (field.tag == BYTES(PROCESS_TREE_PROCESS) &&
		    !read_process(reader, field.bytes, time_ns))
			return false;
	}
	return in.next == in.end;
}

bool system_read_sys_stats(struct reader *reader, const struct decoded_packet *packet)
{
	if (!reader_note_packet(reader, packet))
		return false;
	struct bytes in = packet->payload;
	uint64_t cpu = 0;
	for (struct wire_field field; wire_next(&in, &field);) {
		if (field.tag == VARINT(SYS_STATS_GPU_MHZ))
			system_add_frequency(reader, packet->time_ns, 0, field.number * 1000,
					     false);
		else if (field.tag == VARINT(SYS_STATS_CPU_KHZ))
			cpu_clocks_add(reader, cpu++, field.number, packet->time_ns, false);
		else if (field.tag == BYTES(SYS_STATS_ZONE) &&
			 !thermal_read_polled_zone(reader, field.bytes, packet->time_ns))
			return false;
	}
	return in.next == in.end;
}

bool system_read_memory(struct reader *reader, const struct decoded_packet *packet)
{
	return packet->time_ns != NO_TIME &&
	       system_add_memory(reader, packet->time_ns, packet->payload, false) &&
	       reader_note_packet(reader, packet);
}

bool system_read_frequency(struct reader *reader, const struct decoded_packet *packet)
{
	struct wire_record event;
	if (!decode_record(packet->payload, &event) || !reader_note_packet(reader, packet))
		return false;
	system_add_frequency(reader, packet->time_ns, event.numbers[FREQUENCY_GPU_ID],
			     event.numbers[FREQUENCY_KHZ], false);
	return true;
}
