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

#define SERVICE_USER "gputap"

static struct {
	struct frame_ring *ring; /* NULL while there is no recorder */
	int socket;
	struct stat socket_identity;
	uint32_t read_at_last_check;
} recorder;

static uint32_t connection_count;

/*
 * Returns 0 if there is no such user. This reads the file in which systemd-sysusers puts it, since
 * getpwnam would load modules into the app, and they may wait for a network.
 */
static uid_t find_service_uid(void)
{
	FILE *file = fopen("/etc/passwd", "re");
	if (!file)
		return 0;
	uid_t uid = 0;
	char *line = NULL;
	for (size_t size = 0; !uid && getline(&line, &size, file) > 0;) {
		const char *password_end =
			strncmp(line, SERVICE_USER ":", sizeof(SERVICE_USER)) == 0
				? strchr(line + sizeof(SERVICE_USER), ':')
				: NULL;
		if (password_end)
			uid = (uid_t)strtoul(password_end + 1, NULL, 10);
	}
	free(line);
	fclose(file);
	return uid;
}

/* Anyone can take a socket's name while it is free, and frame times tell what a person is doing. */
static bool is_trusted(int socket)
{
	struct ucred peer;
	return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) ==
		       0 &&
	       (peer.uid == 0 || peer.uid == geteuid() || peer.uid == find_service_uid());
}

/* Chromium and others overwrite their first argument with their path and all their arguments. */
static void name_process(char name[FRAME_PROCESS_NAME_SIZE])
{
	snprintf(name, FRAME_PROCESS_NAME_SIZE, "%s", program_invocation_name);
	char path[FRAME_PROCESS_NAME_SIZE];
	ssize_t length = readlink("/proc/self/exe", path, sizeof(path) - 1);
	if (length > 0 && strncmp(name, path, (size_t)length) == 0 && name[length] == ' ')
		memset(name + length, 0, FRAME_PROCESS_NAME_SIZE - (size_t)length);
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

static struct frame_ring *share_ring(int socket, uint32_t gl_origins)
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
		const char *command_id = getenv(COMMAND_ID_VARIABLE);
		ring->command_id = command_id ? strtoull(command_id, NULL, 16) : 0;
		ring->gl_origins = gl_origins;
		ring->head.magic = FRAME_MAGIC(FRAME_RING_LETTERS);
		name_process(ring->head.process_name);
		if (!send_descriptor(socket, fd)) {
			munmap(ring, sizeof(*ring));
			ring = MAP_FAILED;
		}
	}
	close(fd);
	return ring == MAP_FAILED ? NULL : ring;
}

static void connect_to_recorder(uint32_t gl_origins)
{
	const char *chosen = getauxval(AT_SECURE) ? NULL : getenv(FRAMES_SOCKET_VARIABLE);
	int socket =
		socket_connect(chosen ? chosen : FRAMES_SOCKET, SOCK_SEQPACKET | SOCK_NONBLOCK);
	if (socket < 0)
		return;
	if (is_trusted(socket) && fstat(socket, &recorder.socket_identity) == 0)
		recorder.ring = share_ring(socket, gl_origins);
	if (!recorder.ring) {
		close(socket);
		return;
	}
	recorder.socket = socket;
	connection_count++;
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
	uint32_t read = atomic_load_explicit(&recorder.ring->head.read, memory_order_relaxed);
	if (read != recorder.read_at_last_check) {
		recorder.read_at_last_check = read;
		return true;
	}
	return socket_is_ours() && recv(recorder.socket, &(char){ 0 }, 1, 0) < 0 && errno == EAGAIN;
}

bool transport_maintain(uint32_t gl_origins)
{
	if (recorder.ring)
		recorder.ring->gl_origins = gl_origins;
	if (recorder.ring && !recorder_is_alive())
		transport_close();
	if (!recorder.ring)
		connect_to_recorder(gl_origins);
	return recorder.ring != NULL;
}

bool transport_is_wanted(void)
{
	return recorder.ring &&
	       !atomic_load_explicit(&recorder.ring->head.is_unwanted, memory_order_relaxed);
}

bool transport_wants_passes(void)
{
	const char *passes = getenv(PASSES_VARIABLE);
	return passes && strcmp(passes, "1") == 0;
}

uint32_t transport_reserve(uint8_t kind, uint32_t count)
{
	struct frame_ring_head *head = &recorder.ring->head;
	uint32_t written = atomic_load_explicit(&head->written, memory_order_relaxed);
	uint32_t read = atomic_load_explicit(&head->read, memory_order_acquire);
	if (written - read <= frame_ring_limit(kind) - count)
		return connection_count;
	atomic_fetch_add_explicit(&head->dropped, 1, memory_order_relaxed);
	return 0;
}

void transport_write(const struct frame_record *record)
{
	struct frame_ring *ring = recorder.ring;
	uint32_t written = atomic_load_explicit(&ring->head.written, memory_order_relaxed);
	ring->records[written % FRAME_RING_RECORDS] = *record;
	atomic_store_explicit(&ring->head.written, written + 1, memory_order_release);
}

void transport_set_unfinished(uint16_t stream, int64_t since_ns)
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
