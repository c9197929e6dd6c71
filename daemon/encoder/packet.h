/* Writes single Perfetto packets, framed as they are in a trace file. */
#ifndef DAEMON_ENCODER_PACKET_H
#define DAEMON_ENCODER_PACKET_H

#include <stdbool.h>

#include "base/array.h"
#include "daemon/recording/event.h"
#include "protos/trace.pb-c.h"

struct packets {
	struct array bytes;
	uint32_t sequence_id; /* 0 leaves it to Perfetto's service */
	struct array scratch;
};

void packets_finish(struct packets *packets);

/* A time of 0 means none. This adds the packets of `from`, which have none, with a time. */
void packets_add_with_time(struct packets *packets, int64_t time_ns, const uint8_t *from,
			   size_t size);

/* Declares `packet`, holding `message` as its field `field`. */
#define PACKET_OF(field, FIELD, message) \
	Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT; \
	packet.data_case = PERFETTO__TRACE_PACKET__DATA_##FIELD; \
	packet.field = (message)

void packets_add(struct packets *packets, int64_t time_ns, Perfetto__TracePacket *packet);
void packets_add_clocks(struct packets *packets);
void packets_add_track(struct packets *packets, uint64_t uuid, uint64_t parent_uuid,
		       const char *name);
void packets_add_counter_track(struct packets *packets, uint64_t uuid, uint64_t parent_uuid,
			       const char *name, const char *unit, const char *key);
void packets_add_thread(struct packets *packets, uint64_t uuid, int32_t pid, int32_t tid,
			const char *name);
void packets_add_gpu_info(struct packets *packets, Perfetto__GpuInfo *info);
void packets_add_process(struct packets *packets, int64_t time_ns, uint64_t uuid, int32_t pid,
			 const char *name);
void packets_add_process_exit(struct packets *packets, int64_t time_ns, int32_t pid);
void packets_add_frequency(struct packets *packets, int64_t time_ns, uint32_t gpu_id, double hz);
void packets_add_memory(struct packets *packets, int64_t time_ns, uint32_t gpu_id, int32_t pid,
			double bytes);

void packets_add_instant(struct packets *packets, int64_t time_ns, uint64_t track,
			 const struct recording_event *event);
void packets_add_begin(struct packets *packets, int64_t time_ns, uint64_t track,
		       const struct recording_event *event);
void packets_add_end(struct packets *packets, int64_t time_ns, uint64_t track);
void packets_add_value(struct packets *packets, int64_t time_ns, uint64_t track, double value);

struct counter_value {
	uint32_t id;
	bool is_hidden; /* from all readers but ours */
	double value;
};

void packets_add_counters(struct packets *packets, int64_t time_ns,
			  const struct counter_value *values, size_t count);

/* `descriptor` goes without a time, which is where Android's CTS looks for it. */
void packets_add_descriptor(struct packets *packets, uint32_t gpu_id,
			    Perfetto__GpuCounterDescriptor *descriptor);

/* Gives the body of the packet at *at, which must be one of ours, and moves *at past it. */
ProtobufCBinaryData packets_next(const uint8_t **at);

#endif
