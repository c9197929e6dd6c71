#include "probes/app/transport/transport.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/socket.h"

#define FIRST_LOGIN_UID 1000
#define LAST_LOGIN_UID 60000

static struct {
	struct frame_ring *ring; /* NULL while there is no recorder */
	int socket;
	struct stat socket_identity;
	uint32_t read_at_last_check;
} recorder;

/* Anyone can take a free abstract name, and frame times tell what a person is doing. */
static bool belongs_to_another_person(int socket)
{
	struct ucred peer;
	if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) < 0)
		return true;
	return peer.uid != geteuid() && peer.uid >= FIRST_LOGIN_UID && peer.uid <= LAST_LOGIN_UID;
}

static bool send_descriptor(int socket, int fd)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(fd))] = { 0 };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ .iov_base = "", .iov_len = 1 },
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);
	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	header->cmsg_len = CMSG_LEN(sizeof(fd));
	memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	return sendmsg(socket, &message, MSG_NOSIGNAL) == 1;
}

static struct frame_ring *share_ring(int socket)
{
	/* Sizing the memory past this limit would kill the app with SIGXFSZ. */
	struct rlimit file_size;
	if (getrlimit(RLIMIT_FSIZE, &file_size) < 0 ||
	    file_size.rlim_cur < sizeof(struct frame_ring))
		return NULL;
	int fd = memfd_create("gputap-frames", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd < 0)
		return NULL;
	struct frame_ring *ring = MAP_FAILED;
	if (ftruncate(fd, sizeof(*ring)) == 0 &&
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
		ring = mmap(NULL, sizeof(*ring), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring != MAP_FAILED) {
		ring->magic = FRAME_RING_MAGIC;
		snprintf(ring->process_name, sizeof(ring->process_name), "%s",
			 program_invocation_name);
		if (!send_descriptor(socket, fd)) {
			munmap(ring, sizeof(*ring));
			ring = MAP_FAILED;
		}
	}
	close(fd);
	return ring == MAP_FAILED ? NULL : ring;
}

static void connect_to_recorder(void)
{
	const char *chosen = getauxval(AT_SECURE) ? NULL : getenv(FRAMES_SOCKET_VARIABLE);
	int socket =
		socket_connect(chosen ? chosen : FRAMES_SOCKET, SOCK_SEQPACKET | SOCK_NONBLOCK);
	if (socket < 0)
		return;
	if ((chosen || !belongs_to_another_person(socket)) &&
	    fstat(socket, &recorder.socket_identity) == 0)
		recorder.ring = share_ring(socket);
	if (recorder.ring)
		recorder.socket = socket;
	else
		close(socket);
}

/* An app may close descriptors that it did not open, and then use their numbers again. */
static bool socket_is_ours(void)
{
	struct stat now;
	return fstat(recorder.socket, &now) == 0 && now.st_dev == recorder.socket_identity.st_dev &&
	       now.st_ino == recorder.socket_identity.st_ino;
}

static bool recorder_is_alive(void)
{
	/* One that keeps reading needs no system call to prove it. */
	uint32_t read = atomic_load_explicit(&recorder.ring->read, memory_order_relaxed);
	if (read != recorder.read_at_last_check) {
		recorder.read_at_last_check = read;
		return true;
	}
	return socket_is_ours() && recv(recorder.socket, &(char){ 0 }, 1, 0) < 0 && errno == EAGAIN;
}

void transport_maintain(void)
{
	if (recorder.ring && !recorder_is_alive())
		transport_close();
	if (!recorder.ring)
		connect_to_recorder();
}

bool transport_is_wanted(void)
{
	return recorder.ring &&
	       !atomic_load_explicit(&recorder.ring->is_unwanted, memory_order_relaxed);
}

void transport_write(const struct frame_record *record)
{
	struct frame_ring *ring = recorder.ring;
	uint32_t written = atomic_load_explicit(&ring->written, memory_order_relaxed);
	uint32_t read = atomic_load_explicit(&ring->read, memory_order_acquire);
	if (written - read >= FRAME_RING_RECORDS) {
		atomic_fetch_add_explicit(&ring->dropped, 1, memory_order_relaxed);
		return;
	}
	ring->records[written % FRAME_RING_RECORDS] = *record;
	atomic_store_explicit(&ring->written, written + 1, memory_order_release);
}

void transport_set_unfinished(uint32_t stream, int64_t since_ns)
{
	atomic_store_explicit(&recorder.ring->unfinished_since_ns[stream], since_ns,
			      memory_order_relaxed);
}

void transport_flush(void)
{
}

void transport_close(void)
{
	if (!recorder.ring)
		return;
	if (socket_is_ours())
		close(recorder.socket);
	munmap(recorder.ring, sizeof(*recorder.ring));
	memset(&recorder, 0, sizeof(recorder));
}
