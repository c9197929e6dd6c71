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
#include "daemon/closer.h"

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

/* A file that can shrink, or one of huge pages, could raise SIGBUS here. */
static bool is_safe_to_map(int fd)
{
	/* First, since on other kinds of file the calls below could block. */
	int seals = fcntl(fd, F_GET_SEALS);
	struct stat status;
	struct statfs file_system;
	return seals >= 0 && (seals & F_SEAL_SHRINK) && fstat(fd, &status) == 0 &&
	       status.st_size == sizeof(struct frame_ring) && fstatfs(fd, &file_system) == 0 &&
	       file_system.f_type == TMPFS_MAGIC;
}

int shared_ring_receive(struct shared_ring *ring, int socket)
{
	int fd = peek_descriptor(socket);
	if (fd < 0)
		return fd;
	if (!is_safe_to_map(fd)) {
		close_in_background(fd);
		return -EPROTO;
	}
	void *memory = mmap(NULL, sizeof(*ring->memory), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (memory == MAP_FAILED)
		return -EPROTO;
	*ring = (struct shared_ring){ .memory = memory };
	if (ring->memory->magic == FRAME_RING_MAGIC)
		return 0;
	shared_ring_finish(ring);
	return -EPROTO;
}

void shared_ring_finish(struct shared_ring *ring)
{
	if (ring->memory)
		munmap(ring->memory, sizeof(*ring->memory));
	ring->memory = NULL;
}

bool shared_ring_drain(struct shared_ring *ring, struct sender *sender, const struct drain *drain)
{
	struct frame_ring *memory = ring->memory;
	uint32_t written = atomic_load_explicit(&memory->written, memory_order_acquire);
	uint32_t count = written - ring->read;
	if (count > FRAME_RING_RECORDS)
		return false;

	uint32_t affordable = MIN(count, *drain->budget);
	*drain->budget -= affordable;
	uint32_t app_dropped = atomic_load_explicit(&memory->dropped, memory_order_relaxed);
	uint64_t dropped = MIN(app_dropped - ring->dropped, MAX_DROPPED) + count - affordable;
	ring->dropped = app_dropped;

	int64_t now_ns = clock_now_ns();
	for (uint32_t i = 0; i < affordable; i++) {
		struct frame_record record = memory->records[(ring->read + i) % FRAME_RING_RECORDS];
		/* Keeps the compiler from going back to the app's copy after the checks. */
		atomic_signal_fence(memory_order_seq_cst);
		if (!frame_record_is_valid(&record, now_ns))
			dropped++;
		else if (record.cpu_begin_ns >= drain->since_ns)
			sender_deliver(sender, &record, drain->listener, drain->data);
	}
	ring->read = written;
	atomic_store_explicit(&memory->read, written, memory_order_release);
	if (dropped > 0)
		drain->listener->dropped(drain->data, dropped);
	return true;
}

void shared_ring_report_unfinished(const struct shared_ring *ring, const struct sender *sender,
				   const struct drain *drain)
{
	int64_t now_ns = clock_now_ns();
	for (size_t i = 0; i < FRAME_STREAMS; i++) {
		int64_t since_ns = atomic_load_explicit(&ring->memory->unfinished_since_ns[i],
							memory_order_relaxed);
		if (since_ns > 0 && since_ns >= drain->since_ns && since_ns <= now_ns)
			drain->listener->unfinished(drain->data, sender->pid, since_ns);
	}
}
