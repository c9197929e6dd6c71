#include "tests/vulkan/fake_host.h"

#include <pthread.h>

#include "probes/app/transport/channel.h"

struct fake_host fake_host;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

uint32_t channel_ticket(int64_t now_ns)
{
	(void)now_ns;
	return fake_host.is_recording;
}

bool channel_wants_passes(void)
{
	return fake_host.wants_passes;
}

void channel_write(uint32_t ticket, const struct frame_record *record)
{
	pthread_mutex_lock(&mutex);
	if (ticket && fake_host.is_recording && fake_host.record_count < FAKE_MAX_RECORDS)
		fake_host.records[fake_host.record_count++] = *record;
	pthread_mutex_unlock(&mutex);
}

void channel_set_unfinished(uint32_t ticket, uint16_t stream, int64_t since_ns)
{
	(void)ticket, (void)stream, (void)since_ns;
}

uint16_t channel_open_stream(const char *renderer, const char *driver)
{
	(void)renderer, (void)driver;
	int stream = __builtin_ctzll(~fake_host.open_streams);
	fake_host.open_streams |= UINT64_C(1) << stream;
	return (uint16_t)stream;
}

void channel_close_stream(uint16_t stream)
{
	fake_host.open_streams &= ~(UINT64_C(1) << stream);
}

bool fake_allocation_fails(void)
{
	return fake_host.failing_allocation > 0 && --fake_host.failing_allocation == 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for wrapped functions. */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);

void *fake_allocate(size_t size)
{
	return __real_calloc(1, size);
}

void *__wrap_malloc(size_t size)
{
	return fake_allocation_fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
	return fake_allocation_fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size)
{
	return fake_allocation_fails() ? NULL : __real_realloc(memory, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */
