/*
 * An Android app may not reach the recorder, so it appends to a file in its own folder. The file's
 * existence is the request to measure: whoever records creates it, and later removes it.
 */
#include "probes/app/transport/transport.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FILE_VARIABLE "GPUTAP_FRAMES_FILE"
#define MAX_FILE_BYTES (512 << 20)
/* Passes and submissions stop here, which leaves the rest of the file to frames. */
#define MAX_BYTES_WITH_WORK (MAX_FILE_BYTES / 2)
#define UIDS_PER_ANDROID_USER 100000

static struct {
	struct frame_batch header;
	struct frame_record records[FRAME_BATCH_RECORDS];
} batch;

static char path[PATH_MAX];
static bool is_wanted, has_room_for_work = true;

/* Each batch describes its streams, since the file may have been replaced since the last. */
static uint32_t batch_number = 1;

/* Android names a process after its package, with ":part" added for all but the main one. */
static void identify_process(void)
{
	struct frame_batch *header = &batch.header;
	*header =
		(struct frame_batch){ .magic = FRAME_MAGIC(FRAME_BATCH_LETTERS), .pid = getpid() };
	char *name = header->process_name;
	int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		ssize_t length = read(fd, name, sizeof(header->process_name) - 1);
		name[length > 0 ? length : 0] = '\0';
		close(fd);
	}
	size_t length = strlen(name);
	memset(name + length, 0, sizeof(header->process_name) - length);

	const char *chosen = getenv(FILE_VARIABLE);
	if (chosen)
		snprintf(path, sizeof(path), "%s", chosen);
	else
		snprintf(path, sizeof(path), "/data/user/%u/%.*s/gputap.frames",
			 getuid() / UIDS_PER_ANDROID_USER, (int)strcspn(name, ":"), name);
}

/* One write for each batch, so that the app's processes can share the file. */
static bool append_batch(int fd)
{
	off_t file_bytes = lseek(fd, 0, SEEK_END);
	if (file_bytes < 0 || file_bytes >= MAX_FILE_BYTES)
		return false;
	has_room_for_work = file_bytes < MAX_BYTES_WITH_WORK;
	size_t size = sizeof(batch.header) + batch.header.count * sizeof(batch.records[0]);
	ssize_t written = write(fd, &batch, size);
	if (written == (ssize_t)size)
		return true;
	/* Half a batch would hide all later ones. */
	if (written > 0 && ftruncate(fd, lseek(fd, 0, SEEK_CUR) - written) < 0)
		is_wanted = false;
	return false;
}

void transport_flush(void)
{
	if (batch.header.count == 0 && batch.header.dropped == 0)
		return;
	int fd = open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0 || append_batch(fd))
		batch.header.dropped = 0;
	else
		batch.header.dropped += batch.header.count;
	batch.header.count = 0;
	batch_number++;
	if (fd >= 0)
		close(fd);
}

bool transport_maintain(uint32_t gl_origins)
{
	(void)gl_origins;
	if (!batch.header.magic)
		identify_process();
	transport_flush();
	is_wanted = access(path, W_OK) == 0;
	has_room_for_work |= !is_wanted;
	return is_wanted;
}

bool transport_is_wanted(void)
{
	return is_wanted;
}

bool transport_wants_passes(void)
{
	char passes_path[sizeof(path) + sizeof(PASSES_FILE_SUFFIX)];
	snprintf(passes_path, sizeof(passes_path), "%s" PASSES_FILE_SUFFIX, path);
	return is_wanted && access(passes_path, F_OK) == 0;
}

uint32_t transport_reserve(uint8_t kind, uint32_t count)
{
	if (batch.header.count + count > FRAME_BATCH_RECORDS)
		transport_flush();
	if (kind == FRAME_KIND_FRAME || has_room_for_work)
		return batch_number;
	batch.header.dropped++;
	return 0;
}

void transport_write(const struct frame_record *record)
{
	batch.records[batch.header.count++] = *record;
}

void transport_set_unfinished(uint16_t stream, int64_t since_ns)
{
	(void)stream, (void)since_ns;
}

void transport_close(void)
{
	batch.header = (struct frame_batch){ 0 };
	batch_number++;
	is_wanted = false;
}
