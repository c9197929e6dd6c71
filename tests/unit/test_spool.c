#include <sys/uio.h>

#include "daemon/sinks/spool.h"
#include "tests/support/unit.h"

#define LONGEST_APPEND 40000

static unsigned char byte_at(uint64_t position)
{
	return (unsigned char)(position % 251);
}

static void append(struct spool *spool, size_t size)
{
	static unsigned char bytes[LONGEST_APPEND];
	for (size_t i = 0; i < size; i++)
		bytes[i] = byte_at(spool->end + i);
	spool_append(spool, bytes, size);
}

static void check_and_return(struct loan *loan, uint64_t from, uint64_t to)
{
	assert_int_equal(loan->bytes, to - from);
	size_t wrong = 0;
	array_for_each(const struct iovec, piece, &loan->pieces) {
		for (size_t i = 0; i < piece->iov_len; i++)
			wrong += ((unsigned char *)piece->iov_base)[i] != byte_at(from++);
	}
	assert_int_equal(wrong, 0);
	assert_int_equal(from, to);
	loan_return(loan);
}

static void loan_outlives_what_the_spool_forgets(void **state)
{
	(void)state;
	uint64_t seed = 1, from = 0;
	struct spool spool = { 0 };
	struct loan loan = { 0 };
	for (int round = 0; round < 300; round++) {
		append(&spool, random_below(&seed, LONGEST_APPEND));
		uint64_t to = from + random_below(&seed, (uint32_t)(spool.end - from) + 1);
		spool_lend(&spool, from, to, &loan);
		spool_forget_before(&spool, to);
		append(&spool, random_below(&seed, 3));
		check_and_return(&loan, from, to);
		from = to;
	}
	uint64_t end = spool.end;
	spool_lend(&spool, from, end, &loan);
	spool_finish(&spool);
	check_and_return(&loan, from, end);
}

static void forgetting_everything_keeps_one_block_at_most(void **state)
{
	(void)state;
	struct spool spool = { 0 };
	for (int i = 0; i < 40000; i++) {
		append(&spool, 1);
		spool_forget_before(&spool, spool.end);
		assert_true(array_count(&spool.blocks, void *) <= 1);
	}
	spool_finish(&spool);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(loan_outlives_what_the_spool_forgets),
		cmocka_unit_test(forgetting_everything_keeps_one_block_at_most),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
