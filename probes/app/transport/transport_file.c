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
#include <sys/stat.h>
#include <unistd.h>

#define FILE_VARIABLE "GPUTAP_FRAMES_FILE"
#define MAX_FILE_BYTES (256 << 20)
#define UIDS_PER_ANDROID_USER 100000

static struct {
	struct frame_batch header;
	struct frame_record records[FRAME_BATCH_RECORDS];
} batch;

static char path[PATH_MAX];
static bool is_wanted;

/* Android names a process after its package, with ":part" added for all but the main one. */
static void identify_process(void)
{
	struct frame_batch *header = &batch.header;
	*header = (struct frame_batch){ .magic = FRAME_BATCH_MAGIC, .pid = getpid() };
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
	struct stat status;
	if (fstat(fd, &status) < 0 || status.st_size >= MAX_FILE_BYTES)
		return false;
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
	if (batch.header.count == 0)
		return;
	int fd = open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0 || append_batch(fd))
		batch.header.dropped = 0;
	else
		batch.header.dropped += batch.header.count;
	batch.header.count = 0;
	if (fd >= 0)
		close(fd);
}

void transport_maintain(void)
{
	if (!batch.header.magic)
		identify_process();
	transport_flush();
	is_wanted = access(path, W_OK) == 0;
}

bool transport_is_wanted(void)
{
	return is_wanted;
}

void transport_write(const struct frame_record *record)
{
	batch.records[batch.header.count++] = *record;
	if (batch.header.count == FRAME_BATCH_RECORDS)
		transport_flush();
}

void transport_set_unfinished(uint32_t stream, int64_t since_ns)
{
	(void)stream, (void)since_ns;
}

void transport_close(void)
{
	batch.header = (struct frame_batch){ 0 };
	is_wanted = false;
}
