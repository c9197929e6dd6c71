#include "daemon/background_close.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/util.h"

#define MAX_CLOSES 32
#define STACK_BYTES (256 << 10)

static atomic_int closes_under_way;

static void *close_and_count(void *data)
{
	int *fd = data;
	close(*fd);
	free(fd);
	closes_under_way--;
	return NULL;
}

void close_in_background(int fd)
{
	if (fd < 0)
		return;
	int *data = xcalloc(1, sizeof(*data));
	*data = fd;
	closes_under_way++;

	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_t thread;
	if (pthread_create(&thread, &attributes, close_and_count, data) != 0)
		close_and_count(data);
	pthread_attr_destroy(&attributes);
}

void close_watch_in_background(struct loop_watch *watch)
{
	if (!watch)
		return;
	int last_reference = fcntl(watch_fd(watch), F_DUPFD_CLOEXEC, 0);
	watch_destroy(watch);
	close_in_background(last_reference);
}

bool background_close_is_behind(void)
{
	return closes_under_way >= MAX_CLOSES;
}
