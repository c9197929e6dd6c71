/* Usage: join TRACE. Rewrites it for joining, as `gputap --adb` does with Android's half. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/util.h"
#include "cli/adb/join.h"
#include "metrics/reader/wire.h"

int main(int argc, char **argv)
{
	int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
	if (fd < 0)
		return EXIT_FAILURE;
	size_t size = (size_t)lseek(fd, 0, SEEK_END);
	uint8_t *trace = xcalloc(size + WIRE_PADDING, 1);
	struct join join = { .frequency_until_ns = INT64_MAX, .total_memory_until_ns = INT64_MAX };
	struct destination out = { .path = "standard output", .fd = STDOUT_FILENO };
	bool is_joined = pread(fd, trace, size, 0) == (ssize_t)size &&
			 join_append(&join, trace, size, &out, &(struct problem){ 0 });
	free(trace);
	return is_joined ? EXIT_SUCCESS : EXIT_FAILURE;
}
