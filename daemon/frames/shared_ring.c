#include "daemon/frames/shared_ring.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"
#include "daemon/background_close.h"

/* An app that claims to have lost more between two drains is not believed. */
#define MAX_DROPPED (1U << 20)

/* Leaves the message queued, so that whatever else it holds is released with the socket. */
static int peek_descriptor(int socket)
{
	int fd;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(fd))];
	struct msghdr message = {
		.msg_iov = &(struct iovec){ .iov_base = &(char){ 0 }, .iov_len = 1 },
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = CMSG_LEN(sizeof(fd)), /* with padding, two would fit */
	};
	if (recvmsg(socket, &message, MSG_PEEK | MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0)
		return errno == EAGAIN ? -EAGAIN : -EPROTO;
	const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
	if (!header || header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS ||
	    header->cmsg_len != CMSG_LEN(sizeof(fd)))
		return -EPROTO;
	memcpy(&fd, CMSG_DATA(header), sizeof(fd));
	return fd;
}

/* Returns 0 for a file that can shrink, or one of huge pages, which could raise SIGBUS here. */
static size_t safe_size(int fd)
{
	/* First, since on other kinds of file the calls below could block. */
	int seals = fcntl(fd, F_GET_SEALS);
	struct stat status;
	struct statfs file_system;
	bool is_safe = seals >= 0 && (seals & F_SEAL_SHRINK) && fstat(fd, &status) == 0 &&
		       fstatfs(fd, &file_system) == 0 && file_system.f_type == TMPFS_MAGIC;
	return is_safe ? (size_t)MIN(status.st_size, (off_t)sizeof(struct frame_ring)) : 0;
}

int shared_ring_receive(struct shared_ring *ring, int socket)
{
	int fd = peek_descriptor(socket);
	if (fd < 0)
		return fd;
	size_t size = safe_size(fd);
	if (size < sizeof(*ring->head)) {
		close_in_background(fd);
		return -EPROTO;
	}
	void *memory = mmap(NULL, sizeof(*ring->memory), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (memory == MAP_FAILED)
		return -EPROTO;
	*ring = (struct shared_ring){ .head = memory };
	uint32_t magic = ring->head->magic;
	bool is_our_version = magic == FRAME_MAGIC(FRAME_RING_LETTERS);
	if (is_our_version && size == sizeof(*ring->memory))
		ring->memory = memory;
	if (ring->memory || (!is_our_version && FRAME_MAGIC_LETTERS(magic) == FRAME_RING_LETTERS))
		return 0;
	shared_ring_finish(ring);
	return -EPROTO;
}

void shared_ring_finish(struct shared_ring *ring)
{
	if (ring->head)
		munmap(ring->head, sizeof(*ring->memory));
	*ring = (struct shared_ring){ 0 };
}

void shared_ring_tell(const struct shared_ring *ring, bool is_wanted)
{
	if (ring->head)
		ring->head->is_unwanted = !is_wanted || !ring->memory;
}

/* Returns false if the record is lost. */
static bool take_record(struct sender *sender, const struct frame_record *record,
			const struct ring_drain *drain, int64_t now_ns)
{
	if (sender_take_description(sender, record))
		return true;
	if (!frame_record_is_valid(record, now_ns))
		return false;
	if (record->cpu_begin_ns < drain->since_ns)
		return true;
	if (!frame_budget_spend(drain->budget, record->kind))
		return false;
	sender_deliver(sender, record, drain->listener, drain->data);
	return true;
}

bool shared_ring_drain(struct shared_ring *ring, struct sender *sender,
		       const struct ring_drain *drain)
{
	struct frame_ring *memory = ring->memory;
	if (!memory)
		return true;
	uint32_t written = atomic_load_explicit(&memory->head.written, memory_order_acquire);
	if (written - ring->read > FRAME_RING_RECORDS)
		return false;

	uint32_t app_dropped = atomic_load_explicit(&memory->head.dropped, memory_order_relaxed);
	uint64_t dropped = MIN(app_dropped - ring->dropped, MAX_DROPPED);
	ring->dropped = app_dropped;

	int64_t now_ns = clock_now_ns();
	for (; ring->read != written; ring->read++) {
		struct frame_record record = memory->records[ring->read % FRAME_RING_RECORDS];
		/* Keeps the compiler from going back to the app's copy after the checks. */
		atomic_signal_fence(memory_order_seq_cst);
		ring->first_stream = frame_record_stream(&record) - record.stream;
		dropped += !take_record(sender, &record, drain, now_ns);
	}
	atomic_store_explicit(&memory->head.read, written, memory_order_release);
	if (dropped > 0)
		drain->listener->dropped(drain->data, dropped);
	return true;
}

void shared_ring_report_state(const struct shared_ring *ring, const struct sender *sender,
			      const struct ring_drain *drain)
{
	if (!ring->memory) {
		drain->listener->refused(drain->data, sender->pid, sender->name,
					 REFUSAL_OTHER_VERSION);
		return;
	}
	int64_t now_ns = clock_now_ns();
	for (uint32_t i = 0; i < FRAME_STREAMS; i++) {
		int64_t since_ns = atomic_load_explicit(&ring->memory->unfinished_since_ns[i],
							memory_order_relaxed);
		if (since_ns > 0 && since_ns >= drain->since_ns && since_ns <= now_ns &&
		    !sender_is_secondary(sender, ring->first_stream + i))
			drain->listener->unfinished(drain->data, sender->pid, sender->uid,
						    since_ns);
	}
}
