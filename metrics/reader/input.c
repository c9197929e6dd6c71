#include "metrics/reader/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/util.h"

int create_temporary_file(void)
{
	const char *folder = getenv("TMPDIR");
	char *path = xasprintf("%s/gputap-XXXXXX", folder && *folder ? folder : "/tmp");
	int fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		fd = -errno;
	else
		unlink(path);
	free(path);
	return fd;
}

void input_init(struct trace_input *input, int fd, uint64_t copy_limit)
{
	*input = (struct trace_input){
		.fd = fd, .start = lseek(fd, 0, SEEK_CUR), .copy_fd = -1, .copy_limit = copy_limit
	};
	if (input->start < 0) {
		input->copy_fd = create_temporary_file();
		input->copy_error = MIN(input->copy_fd, 0);
	}
}

void input_finish(struct trace_input *input)
{
	close_fd(&input->copy_fd);
}

int input_rewind(struct trace_input *input)
{
	if (input->copy_error)
		return input->copy_error;
	if (input->start < 0) {
		input->fd = input->copy_fd;
		input->start = 0;
	}
	input->bytes_read = input->bytes_compressed = input->bytes_expanded = 0;
	return lseek(input->fd, input->start, SEEK_SET) < 0 ? -errno : 0;
}

size_t input_take(struct trace_input *input, uint8_t *into, size_t room)
{
	ssize_t size = TEMP_FAILURE_RETRY(read(input->fd, into, room));
	if (size < 0) {
		input->read_error = -errno;
		return 0;
	}
	input->bytes_read += (size_t)size;

	/* Most traces need one pass, so losing the copy is no failure yet. */
	if (input->start < 0 && !input->copy_error) {
		input->copy_error = input->bytes_read > input->copy_limit
					    ? -EFBIG
					    : write_all(input->copy_fd, into, (size_t)size);
		if (input->copy_error)
			close_fd(&input->copy_fd);
	}
	return (size_t)size;
}
