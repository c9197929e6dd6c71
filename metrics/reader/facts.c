#include "metrics/reader/facts.h"

#include <stdlib.h>

#include "protos/trace.pb-c.h"

enum fact_kind {
	FACT_GPU,
	FACT_GPU_ID, /* that gputap has named it */
	FACT_OBSTACLE,
	FACT_REFUSED_APP,
};

/* Headers are repeated, and so are whole recordings. */
static bool is_news(struct reader *reader, enum fact_kind kind, int32_t id, const void *texts,
		    size_t size)
{
	size_t count = map_count(&reader->facts);
	store_enter(reader->run, &reader->facts,
		    (struct map_key){ kind, (uint64_t)id, texts, size }, 0);
	return map_count(&reader->facts) > count;
}

void facts_read_command(struct reader *reader, const struct own_event *event)
{
	struct run_command *command = &reader->run->command;
	command->program = store_text(reader->run, event->track.name);
	const struct decoded_annotation *pid = own_event_find(event, "pid");
	if (pid)
		store_enter(reader->run, &command->pids, MAP_KEY((int32_t)pid->number, 0), 0);

	/* Of several commands in one file, a failure is the one to keep. */
	const struct decoded_annotation *signal = own_event_find(event, "signal");
	const struct decoded_annotation *status =
		signal ? signal : own_event_find(event, "exit_status");
	if (status && command->status == 0) {
		command->ending = signal ? COMMAND_SIGNALLED : COMMAND_EXITED;
		command->status = (int)status->number;
	}
}

void facts_read_gpu(struct reader *reader, const struct own_event *event)
{
	int32_t gpu_id = (int32_t)own_event_number(event, "gpu_id", 0);
	const char *texts[] = { store_text(reader->run, event->track.name),
				own_event_stored_text(reader->run, event, "driver"),
				own_event_stored_text(reader->run, event, "bus_id") };
	struct gpu_info gpu = { gpu_id, texts[0], texts[1], texts[2] };
	is_news(reader, FACT_GPU_ID, gpu_id, NULL, 0);
	if (is_news(reader, FACT_GPU, gpu_id, texts, sizeof(texts)))
		array_append(&reader->run->gpus, &gpu, sizeof(gpu));
}

void facts_read_obstacle(struct reader *reader, const struct own_event *event)
{
	int32_t gpu_id = (int32_t)own_event_number(event, "gpu_id", NO_GPU);
	const char *texts[] = { store_text(reader->run, event->track.name),
				own_event_stored_text(reader->run, event, "reason"),
				own_event_stored_text(reader->run, event, "fix") };
	struct source_off source = { gpu_id, texts[0], texts[1], texts[2] };
	if (is_news(reader, FACT_OBSTACLE, gpu_id, texts, sizeof(texts)))
		array_append(&reader->run->sources_off, &source, sizeof(source));
}

void facts_read_refused_app(struct reader *reader, const struct own_event *event)
{
	struct run *run = reader->run;
	int32_t pid = (int32_t)own_event_number(event, "pid", 0);
	const char *reason = store_text(run, event->track.name);
	if (is_news(reader, FACT_REFUSED_APP, pid, &reason, sizeof(reason)))
		array_append(store_enter(run, &run->refused_apps, map_text_key(reason),
					 sizeof(struct array)),
			     &pid, sizeof(pid));
}

bool facts_read_gpu_info(struct reader *reader, const struct decoded_packet *packet)
{
	struct run *run = reader->run;
	Perfetto__GpuInfo *info =
		store_unpack(run, &perfetto__gpu_info__descriptor, packet->payload);
	if (!info)
		return false;
	for (size_t i = 0; i < info->n_gpus && reader_is_ok(reader); i++) {
		struct gpu_info gpu = { (int32_t)i, store_string(run, info->gpus[i]->name), "",
					store_string(run, info->gpus[i]->pci_bdf) };
		if (gpu.name[0])
			*(struct gpu_info *)store_enter(run, &reader->listed_gpus, MAP_KEY(i, 0),
							sizeof(gpu)) = gpu;
	}
	store_free_message(info);
	return true;
}

void facts_finish(struct reader *reader)
{
	/* gputap's own event says more of a GPU than GpuInfo does. */
	array_for_each(struct map_entry *, entry, &reader->listed_gpus.entries) {
		const struct gpu_info *gpu = (*entry)->value;
		if (is_news(reader, FACT_GPU_ID, gpu->gpu_id, NULL, 0))
			array_append(&reader->run->gpus, gpu, sizeof(*gpu));
	}
	map_finish(&reader->listed_gpus, free);
	map_finish(&reader->facts, NULL);
}
