#include "probes/linux/number_list.h"

#include <dirent.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/parse.h"

void number_list_init(struct number_list *list, int folder)
{
	list->folder = folder;
	list->offset = list->size = 0;
}

int32_t number_list_next(struct number_list *list)
{
	for (;;) {
		if (list->offset == list->size) {
			long size = syscall(SYS_getdents64, list->folder, list->entries,
					    sizeof(list->entries));
			if (size <= 0)
				return -1;
			list->size = (size_t)size;
			list->offset = 0;
		}
		const char *entry = list->entries + list->offset;
		unsigned short length;
		memcpy(&length, entry + offsetof(struct dirent64, d_reclen), sizeof(length));
		list->offset += length;
		list->name = entry + offsetof(struct dirent64, d_name);

		int64_t number;
		if (parse_integer(list->name, &number) && number >= 0 && number <= INT32_MAX)
			return (int32_t)number;
	}
}
