#include "daemon/frames/file.h"

#include <errno.h>

#include "base/array.h"
#include "daemon/frames/sender.h"

#define MAX_PROCESSES 1024

/* The device's clock is not at hand. This only keeps sums of times from overflowing. */
#define LATEST_TIME_NS (INT64_MAX / 4)

static struct sender *find_sender(struct array *senders, const struct frame_batch *batch)
{
	array_for_each(struct sender, sender, senders) {
		if (sender->pid == batch->pid)
			return sender;
	}
	if (array_count(senders, struct sender) == MAX_PROCESSES)
		return NULL;
	struct sender *sender = array_add(senders, sizeof(*sender));
	sender_init(sender, batch->pid, batch->process_name, sizeof(batch->process_name));
	return sender;
}

static void read_records(FILE *file, const struct frame_batch *batch, struct sender *sender,
			 const struct frames_listener *listener, void *data)
{
	uint64_t dropped = batch->dropped;
	struct frame_record record;
	for (uint32_t i = 0; i < batch->count && fread(&record, sizeof(record), 1, file); i++) {
		if (sender && frame_record_is_valid(&record, LATEST_TIME_NS))
			sender_deliver(sender, &record, listener, data);
		else if (!sender || !sender_take_description(sender, &record))
			dropped++;
	}
	if (dropped > 0)
		listener->dropped(data, dropped);
}

/*
 * An app may bring a library of another version, which shares the file with the layer. The size of
 * its records is not known, so this looks for the next batch.
 */
static void skip_records(FILE *file)
{
	uint32_t word;
	while (fread(&word, sizeof(word), 1, file) == 1) {
		if (word == FRAME_MAGIC(FRAME_BATCH_LETTERS)) {
			fseek(file, -(long)sizeof(word), SEEK_CUR);
			return;
		}
	}
}

int frames_file_read(FILE *file, const struct frames_listener *listener, void *data)
{
	struct array senders = { 0 };
	struct frame_batch batch;
	int result = 0;
	while (fread(&batch, sizeof(batch), 1, file) == 1) {
		bool is_our_version = batch.magic == FRAME_MAGIC(FRAME_BATCH_LETTERS);
		if (FRAME_MAGIC_LETTERS(batch.magic) != FRAME_BATCH_LETTERS || batch.pid <= 0 ||
		    (is_our_version && batch.count > FRAME_BATCH_RECORDS)) {
			result = -EBADMSG;
			break;
		}
		struct sender *sender = find_sender(&senders, &batch);
		if (is_our_version) {
			read_records(file, &batch, sender, listener, data);
			continue;
		}
		listener->refused(data, batch.pid, sender ? sender->name : "",
				  REFUSAL_OTHER_VERSION);
		skip_records(file);
	}
	array_for_each(struct sender, sender, &senders)
		sender_finish(sender);
	array_finish(&senders);
	return ferror(file) ? -EIO : result;
}
