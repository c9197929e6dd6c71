#include "daemon/perfetto/connector.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/socket.h"

/* A socket exists a while before it answers. One that stays dumb is left over from a crash. */
#define FIRST_RETRY_NS (5 * NS_PER_MS)
#define LAST_RETRY_NS (8 * NS_PER_S)

/* For an abstract name, or a folder that we may not watch. */
#define POLL_NS (2 * NS_PER_S)

#define RUN_FOLDER "/run/perfetto"
#define MAX_PLACES 2

/* The deepest folder that exists on the way to a socket, and the name that it lacks. */
struct folder_watch {
	int watch_id;
	char awaited[NAME_MAX + 1];
};

struct traced_connector {
	connector_handler handler;
	void *data;
	struct loop_watch *timer;
	struct loop_watch *changes; /* NULL without inotify */
	struct folder_watch folder_watches[MAX_PLACES];
	size_t folder_watch_count;
	int64_t retry_ns;
	int reported_error;
};

/* The same places as Perfetto's own producers try. The last is the one that is in force. */
static size_t list_places(const char *places[MAX_PLACES])
{
	places[0] = getenv("PERFETTO_PRODUCER_SOCK_NAME");
	if (places[0])
		return 1;
#ifdef __ANDROID__
	places[0] = "/dev/socket/traced_producer";
	return 1;
#else
	places[0] = RUN_FOLDER "/traced-producer.sock";
	places[1] = "/tmp/perfetto-producer";
	return access(RUN_FOLDER, X_OK) == 0 ? 1 : 2;
#endif
}

static bool add_folder_watch(struct traced_connector *connector, const char *place)
{
	if (!connector->changes || place[0] == '@')
		return false;
	struct folder_watch *folder_watch =
		&connector->folder_watches[connector->folder_watch_count];
	char path[PATH_MAX];
	format_into(path, sizeof(path), "%s%s", place[0] == '/' ? "/." : "./", place);
	bool awaits_socket = true;
	for (char *slash; (slash = strrchr(path, '/')); awaits_socket = false) {
		*slash = '\0';
		format_into(folder_watch->awaited, sizeof(folder_watch->awaited), "%s", slash + 1);
		folder_watch->watch_id = inotify_add_watch(watch_fd(connector->changes), path,
							   IN_CREATE | IN_MOVED_TO | IN_ATTRIB);
		if (folder_watch->watch_id >= 0) {
			connector->folder_watch_count++;
			/* A folder that was made just now came too early to be reported. */
			*slash = '/';
			return awaits_socket || access(path, F_OK) < 0;
		}
		if (errno != ENOENT)
			break;
	}
	return false;
}

static void remove_folder_watches(struct traced_connector *connector)
{
	for (size_t i = 0; i < connector->folder_watch_count; i++)
		inotify_rm_watch(watch_fd(connector->changes),
				 connector->folder_watches[i].watch_id);
	connector->folder_watch_count = 0;
}

/* Returns the socket to try, and whether we will be told of a change. */
static const char *watch_places(struct traced_connector *connector, bool *is_watched)
{
	const char *places[MAX_PLACES];
	size_t count = list_places(places);
	remove_folder_watches(connector);
	*is_watched = true;
	for (size_t i = 0; i < count; i++)
		*is_watched &= add_folder_watch(connector, places[i]);
	return places[count - 1];
}

static void on_timer(void *data, uint32_t events)
{
	(void)events;
	struct traced_connector *connector = data;
	bool is_watched;
	const char *place = watch_places(connector, &is_watched);
	int fd = socket_connect(place, SOCK_STREAM | SOCK_NONBLOCK);
	if (fd >= 0) {
		remove_folder_watches(connector);
		connector->reported_error = 0;
		connector->handler(connector->data, fd, place);
		return;
	}

	if (fd != connector->reported_error)
		log_info("waiting for traced at %s: %s", place, strerror(-fd));
	connector->reported_error = fd;
	if (fd != -ENOENT && connector->retry_ns <= (is_watched ? LAST_RETRY_NS : POLL_NS)) {
		timer_set(connector->timer, clock_now_ns() + connector->retry_ns);
		connector->retry_ns *= 2;
	} else if (!is_watched) {
		timer_set(connector->timer, clock_now_ns() + POLL_NS);
	}
}

static bool is_news(const struct traced_connector *connector, const struct inotify_event *event)
{
	for (size_t i = 0; i < connector->folder_watch_count; i++) {
		const struct folder_watch *folder_watch = &connector->folder_watches[i];
		if (event->mask & IN_Q_OVERFLOW)
			return true;
		if (event->wd == folder_watch->watch_id &&
		    (event->mask & IN_IGNORED ||
		     (event->len && strcmp(event->name, folder_watch->awaited) == 0)))
			return true;
	}
	return false;
}

static void on_change(void *data, uint32_t events)
{
	(void)events;
	struct traced_connector *connector = data;
	_Alignas(struct inotify_event) char bytes[4096];
	ssize_t size = read(watch_fd(connector->changes), bytes, sizeof(bytes));
	for (ssize_t at = 0; at < size;) {
		const struct inotify_event *event = (const void *)(bytes + at);
		if (is_news(connector, event)) {
			connector->retry_ns = FIRST_RETRY_NS;
			timer_set(connector->timer, clock_now_ns());
		}
		at += (ssize_t)(sizeof(*event) + event->len);
	}
}

struct traced_connector *connector_create(struct loop *loop, connector_handler handler, void *data)
{
	struct traced_connector *connector = xcalloc(1, sizeof(*connector));
	connector->handler = handler;
	connector->data = data;
	connector->timer = loop_timer(loop, on_timer, connector);
	connector->changes = loop_watch(loop, inotify_init1(IN_CLOEXEC | IN_NONBLOCK), EPOLLIN,
					on_change, connector);
	return connector;
}

void connector_destroy(struct traced_connector *connector)
{
	if (!connector)
		return;
	watch_destroy(connector->timer);
	watch_destroy(connector->changes);
	free(connector);
}

void connector_search(struct traced_connector *connector, int64_t delay_ns)
{
	bool is_watched;
	watch_places(connector, &is_watched);
	connector->retry_ns = MAX(delay_ns, FIRST_RETRY_NS);
	timer_set(connector->timer, clock_now_ns() + delay_ns);
}
