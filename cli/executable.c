#include "cli/executable.h"

#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/util.h"

/* Returns the path, to be freed, or NULL. */
static char *find_program(const char *program, struct stat *status)
{
	if (strchr(program, '/'))
		return stat(program, status) == 0 ? xstrdup(program) : NULL;
	for (const char *folders = getenv("PATH"); folders;) {
		int length = (int)strcspn(folders, ":");
		char *path = xasprintf("%.*s%s%s", length, folders, length ? "/" : "", program);
		if (stat(path, status) == 0 && S_ISREG(status->st_mode) && access(path, X_OK) == 0)
			return path;
		free(path);
		folders = folders[length] ? folders + length + 1 : NULL;
	}
	return NULL;
}

static bool read_header(int fd, ElfW(Ehdr) * header)
{
	return pread(fd, header, sizeof(*header), 0) == sizeof(*header) &&
	       memcmp(header->e_ident, ELFMAG, SELFMAG) == 0;
}

static bool has_interpreter(int fd, const ElfW(Ehdr) * header)
{
	ElfW(Phdr) segment;
	for (size_t i = 0; i < header->e_phnum; i++) {
		off_t at = (off_t)(header->e_phoff + i * sizeof(segment));
		if (pread(fd, &segment, sizeof(segment), at) != sizeof(segment))
			return false;
		if (segment.p_type == PT_INTERP)
			return true;
	}
	return false;
}

static enum executable_kind classify_contents(int fd, int own_fd)
{
	ElfW(Ehdr) header, own;
	if (!read_header(fd, &header) || !read_header(own_fd, &own))
		return EXECUTABLE_ORDINARY;
	if (header.e_ident[EI_CLASS] != own.e_ident[EI_CLASS])
		return header.e_ident[EI_CLASS] == ELFCLASS32 ? EXECUTABLE_32_BIT
							      : EXECUTABLE_FOREIGN;
	if (header.e_machine != own.e_machine)
		return EXECUTABLE_FOREIGN;
	return has_interpreter(fd, &header) ? EXECUTABLE_ORDINARY : EXECUTABLE_STATIC;
}

enum executable_kind executable_classify(const char *program)
{
	struct stat status;
	char *path = find_program(program, &status);
	if (!path)
		return EXECUTABLE_ORDINARY;
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	int own_fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	enum executable_kind kind = classify_contents(fd, own_fd);
	close_fd(&fd);
	close_fd(&own_fd);
	free(path);

	bool sets_id = ((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
		       ((status.st_mode & S_ISGID) && status.st_gid != getgid());
	return kind == EXECUTABLE_ORDINARY && sets_id ? EXECUTABLE_SETS_ID : kind;
}
