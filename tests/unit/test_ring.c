#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>

#include "base/ring.h"
#include "tests/support/unit.h"

#define RECORDS 100000
#define CAPACITY 1024

struct message {
	uint32_t number;
	uint32_t length;
	unsigned char bytes[];
};

struct writer {
	struct ring ring;
	uint64_t seed;
	uint32_t dropped;
	atomic_bool is_done;
};

static void *write_messages(void *data)
{
	struct writer *writer = data;
	for (uint32_t number = 1; number <= RECORDS; number++) {
		uint32_t length = random_below(&writer->seed, CAPACITY / 4);
		struct message *message = ring_reserve(&writer->ring, sizeof(*message) + length);
		if (!message) {
			writer->dropped++;
			if (random_below(&writer->seed, 16) == 0)
				sched_yield();
			continue;
		}
		*message = (struct message){ number, length };
		memset(message->bytes, (int)(number & 0xff), length);
		ring_commit(&writer->ring);
	}
	atomic_store(&writer->is_done, true);
	return NULL;
}

static void every_record_arrives_whole_and_in_order_or_is_counted(void **state)
{
	(void)state;
	for (uint64_t seed = 1; seed <= 4; seed++) {
		struct writer writer = { .seed = seed };
		ring_init(&writer.ring, CAPACITY);
		pthread_t thread;
		assert_int_equal(pthread_create(&thread, NULL, write_messages, &writer), 0);

		uint32_t received = 0, last = 0, damaged = 0;
		for (bool is_done = false; !is_done; sched_yield()) {
			is_done = atomic_load(&writer.is_done);
			for (const struct message *got; (got = ring_peek(&writer.ring));
			     received++) {
				damaged += got->number <= last;
				last = got->number;
				for (uint32_t i = 0; i < got->length; i++)
					damaged += got->bytes[i] != (last & 0xff);
				ring_release(&writer.ring);
			}
		}
		pthread_join(thread, NULL);
		assert_int_equal(damaged, 0);
		assert_int_equal(received + writer.dropped, RECORDS);
		assert_true(received > 0);
		ring_finish(&writer.ring);
	}
}

static void full_ring_refuses_until_it_is_read(void **state)
{
	(void)state;
	struct ring ring;
	ring_init(&ring, 100);
	assert_null(ring_peek(&ring));
	for (int i = 0; i < 4; i++) {
		assert_non_null(ring_reserve(&ring, 24));
		ring_commit(&ring);
	}
	assert_null(ring_reserve(&ring, 1));
	assert_non_null(ring_peek(&ring));
	ring_release(&ring);
	assert_non_null(ring_reserve(&ring, 24));
	ring_finish(&ring);
}

static void empty_ring_starts_over(void **state)
{
	(void)state;
	struct ring ring;
	ring_init(&ring, CAPACITY);
	for (size_t size = 8; size < CAPACITY; size += 8) {
		assert_ptr_equal(ring_reserve(&ring, size), ring.data + 8);
		assert_null(ring_peek(&ring));
		ring_commit(&ring);
		assert_ptr_equal(ring_peek(&ring), ring.data + 8);
		ring_release(&ring);
	}
	ring_finish(&ring);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_record_arrives_whole_and_in_order_or_is_counted),
		cmocka_unit_test(full_ring_refuses_until_it_is_read),
		cmocka_unit_test(empty_ring_starts_over),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
