/* Reads DRM clients the usual way: every descriptor of every process, at each of N reads. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

#include "probes/linux/fdinfo_parse.h"
#include "probes/root.h"

static int count_clients_of(int32_t pid)
{
	int folder = root_open(O_RDONLY | O_DIRECTORY, "/proc/%d/fd", pid), count = 0;
	DIR *fds = folder < 0 ? NULL : fdopendir(folder);
	if (!fds)
		return 0;
	for (const struct dirent *fd; (fd = readdir(fds));) {
		struct stat status;
		struct fdinfo info;
		count += fd->d_name[0] != '.' && fstatat(folder, fd->d_name, &status, 0) == 0 &&
			 S_ISCHR(status.st_mode) && major(status.st_rdev) == 226 &&
			 fdinfo_read(pid, (int)strtol(fd->d_name, NULL, 10), &info) == 0;
	}
	closedir(fds);
	return count;
}

int main(int argc, char **argv)
{
	DIR *proc = argc == 2 ? opendir("/proc") : NULL;
	if (!proc)
		return 2;
	int count = 0;
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
		count = 0;
		rewinddir(proc);
		for (const struct dirent *entry; (entry = readdir(proc));) {
			int32_t pid = (int32_t)strtol(entry->d_name, NULL, 10);
			count += pid > 0 ? count_clients_of(pid) : 0;
		}
	}
	closedir(proc);
	printf("%d\n", count);
	return 0;
}
