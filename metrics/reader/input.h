/* A file that can be read more than once. A pipe is copied to a temporary file as it is read. */
#ifndef METRICS_READER_INPUT_H
#define METRICS_READER_INPUT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct trace_input {
	int fd;
	off_t start; /* negative for a pipe */
	int copy_fd;
	int copy_error;      /* the negative errno that ended the copy */
	uint64_t copy_limit; /* in bytes */

	/* Several threads may be expanding parts of it. */
	_Atomic uint64_t bytes_read;
	_Atomic uint64_t bytes_compressed, bytes_expanded; /* into and out of all decompressors */
	_Atomic bool is_bomb;
	int read_error; /* a negative errno */
};

void input_init(struct trace_input *input, int fd, uint64_t copy_limit);
void input_finish(struct trace_input *input);

/* Returns 0 at the end, and after a failure, which sets `read_error`. */
size_t input_take(struct trace_input *input, uint8_t *into, size_t room);

/* Goes back to the start, after reading to the end. Returns 0 or a negative errno. */
int input_rewind(struct trace_input *input);

/* A file with no name in $TMPDIR or /tmp, or a negative errno. */
int create_temporary_file(void);

#endif
