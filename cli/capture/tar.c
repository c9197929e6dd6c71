#include "cli/capture/tar.h"

#include <archive.h>
#include <archive_entry.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cli/capture/redact.h"
#include "cli/diagnosis.h"
#include "probes/refusals.h"

/* The one folder that the tar unpacks to. */
#define CAPTURE_FOLDER "gputap-capture"

static const char readme[] =
	"A capture by `gputap doctor --capture`. To replay it:\n"
	"\n"
	"    gputap doctor --root " CAPTURE_FOLDER "\n"
	"    gputap record --root " CAPTURE_FOLDER " --duration 1s\n"
	"\n"
	"doctor.txt    What `gputap doctor` said.\n"
	"versions.txt  Of gputap and the kernel. Those of the drivers are in doctor.txt.\n"
	"refusals.txt  The calls that failed, with errno and path. A replay fails them too.\n"
	"sys/, proc/   The files that gputap read, each at one moment. One that it only looked\n"
	"              for is empty.\n"
	"dev/          An empty file for each device node. A replay has nothing that took an\n"
	"              ioctl, a perf event, a vendor's library or Android's dumpsys.\n"
	"\n"
	"It holds no names of hosts, users or processes, no serial numbers and no UUIDs.\n"
	"It does hold the GPUs' models and bus addresses, and the ids of the processes that\n"
	"used them, with how much each used.\n";

struct tar {
	struct archive *archive;
	struct array bytes;
	bool has_failed;
};

static la_ssize_t take_bytes(struct archive *archive, void *bytes, const void *data, size_t size)
{
	(void)archive;
	array_append(bytes, data, size);
	return (la_ssize_t)size;
}

/* Without content or a link's target it is a folder. The entry has no owner. */
static void add_entry(struct tar *tar, const char *path, const ProtobufCBinaryData *content,
		      const char *target)
{
	struct archive_entry *entry = or_exit(archive_entry_new());
	char *name = xasprintf(CAPTURE_FOLDER "%s", path);
	archive_entry_set_pathname(entry, name);
	archive_entry_set_filetype(entry, content ? AE_IFREG : target ? AE_IFLNK : AE_IFDIR);
	archive_entry_set_perm(entry, content ? 0644 : 0755);
	archive_entry_set_mtime(entry, time(NULL), 0);
	archive_entry_set_symlink(entry, target);
	archive_entry_set_size(entry, content ? (la_int64_t)content->len : 0);
	tar->has_failed |= archive_write_header(tar->archive, entry) < ARCHIVE_WARN;
	if (content && content->len)
		tar->has_failed |=
			archive_write_data(tar->archive, content->data, content->len) < 0;
	archive_entry_free(entry);
	free(name);
}

static void add_text(struct tar *tar, const char *path, const char *text)
{
	add_entry(tar, path, &(ProtobufCBinaryData){ strlen(text), (uint8_t *)text }, NULL);
}

static void add_lines(struct tar *tar, const char *path, char *const *lines, size_t count)
{
	struct array text = { 0 };
	for (size_t i = 0; i < count; i++) {
		array_append_text(&text, lines[i]);
		array_append_text(&text, "\n");
	}
	add_entry(tar, path, &(ProtobufCBinaryData){ text.size, text.data }, NULL);
	array_finish(&text);
}

static void add_diagnosis(struct tar *tar, const Gputap__Inventory *inventory)
{
	char *text = NULL;
	size_t length = 0;
	FILE *out = or_exit(open_memstream(&text, &length));
	diagnosis_print_text(inventory, out);
	fclose(out);
	redact_uuids(text, length);
	add_text(tar, "/doctor.txt", text);
	free(text);
}

static const char *link_name_at(const struct array *links, const char *path, size_t length)
{
	array_for_each(const Gputap__CapturedFile *, link, links) {
		if (strlen((*link)->path) == length && strncmp((*link)->path, path, length) == 0)
			return (*link)->link_name;
	}
	return NULL;
}

/*
 * Probes learn names from links, as a bus address from card0/device. The real targets may name
 * the machine, so a link X to NAME leads to .X/NAME beside it, and what is under X is stored there.
 */
static char *stored_path(const struct array *links, const char *path, size_t length)
{
	char *stored = xstrdup("");
	for (size_t start = 1, end; start < length; start = end + 1) {
		end = start + strcspn(path + start, "/");
		const char *name = link_name_at(links, path, end);
		char *before = stored;
		stored = xasprintf("%s/%s%.*s%s%s", before, name ? "." : "", (int)(end - start),
				   path + start, name ? "/" : "", name ? name : "");
		free(before);
	}
	return stored;
}

static void add_file(struct tar *tar, const struct array *links, const Gputap__CapturedFile *file)
{
	char *path = stored_path(links, file->path, strlen(file->path));
	add_entry(tar, path, file->has_content ? &file->content : NULL, NULL);
	free(path);
	if (!file->link_name)
		return;

	const char *name = path_name(file->path);
	char *folder = stored_path(links, file->path, (size_t)(name - 1 - file->path));
	char *link = xasprintf("%s/%s", folder, name);
	char *target = xasprintf(".%s/%s", name, file->link_name);
	add_entry(tar, link, NULL, target);
	free(target);
	free(link);
	free(folder);
}

/* A device's paths come from outside, and must not lead out of the folder when it is unpacked. */
static bool stays_inside(const Gputap__CapturedFile *file)
{
	const char *link = file->link_name;
	if (file->path[0] != '/' || strstr(file->path, "/.."))
		return false;
	return !link || (!strchr(link, '/') && link[0] != '.' && !strstr(file->path, "/.") &&
			 path_name(file->path)[0]);
}

static void add_files(struct tar *tar, const Gputap__Capture *capture)
{
	struct array links = { 0 };
	for (size_t i = 0; i < capture->n_files; i++) {
		if (capture->files[i]->link_name && stays_inside(capture->files[i]))
			array_add_pointer(&links, capture->files[i]);
	}
	for (size_t i = 0; i < capture->n_files; i++) {
		if (stays_inside(capture->files[i]))
			add_file(tar, &links, capture->files[i]);
	}
	array_finish(&links);
}

bool capture_save_tar(const Gputap__Capture *capture, struct destination *destination,
		      struct problem *problem)
{
	struct tar tar = { .archive = or_exit(archive_write_new()) };
	archive_write_set_format_gnutar(tar.archive);
	archive_write_set_bytes_in_last_block(tar.archive, 1);
	if (fnmatch("*gz", destination->path, 0) == 0)
		archive_write_add_filter_gzip(tar.archive);
	archive_write_open(tar.archive, &tar.bytes, NULL, take_bytes, NULL);

	add_text(&tar, "/README.txt", readme);
	add_diagnosis(&tar, capture->inventory);
	add_text(&tar, "/versions.txt", capture->versions);
	add_lines(&tar, "/" REFUSALS_FILE, capture->refusals, capture->n_refusals);
	add_files(&tar, capture);

	bool is_saved =
		archive_write_close(tar.archive) != ARCHIVE_OK || tar.has_failed
			? problem_set(problem, false, "cannot make a tar: %s",
				      archive_error_string(tar.archive))
			: destination_save(destination, tar.bytes.data, tar.bytes.size, problem);
	archive_write_free(tar.archive);
	array_finish(&tar.bytes);
	return is_saved;
}
