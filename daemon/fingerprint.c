#include "daemon/fingerprint.h"

static void add(struct array *text, const char *part)
{
	array_append_text(text, part);
	array_append_text(text, "\n");
}

static void add_file(struct array *text, const char *folder, const char *name)
{
	char value[32];
	root_read(value, sizeof(value), "%s%s", folder, name);
	add(text, value);
}

char *fingerprint_take(const struct gpu_identity *identity, const struct array *switches)
{
	const char *device = identity->device_dir;
	struct array text = { 0 }, sensors = { 0 };
	if (device[0]) {
		/* A device that is removed and found again has a new folder in the old place. */
		struct stat folder = { 0 };
		char inode[32];
		root_stat(&folder, "%s", device);
		format_into(inode, sizeof(inode), "%llu", (unsigned long long)folder.st_ino);
		add(&text, inode);
		add_file(&text, device, "/power/control");
		root_list(&sensors, "*", "%s/hwmon", device);
	}
	array_for_each(const struct root_entry, sensor, &sensors)
		add(&text, sensor->name);
	array_finish(&sensors);
	array_for_each(char *, path, switches)
		add_file(&text, *path, "");
	array_add(&text, 1);
	return text.data;
}
