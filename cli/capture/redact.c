#include "cli/capture/redact.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "probes/linux/drm_usage.h"
#include "probes/linux/hang_report.h"

#define DIGITS "0123456789"

static void keep_lines(char *text, bool (*is_kept)(const char *line), struct array *kept)
{
	for (const char *line; (line = strsep(&text, "\n"));) {
		if (is_kept(line)) {
			array_append_text(kept, line);
			array_append_text(kept, "\n");
		}
	}
}

/* A client chooses its own drm-client-name, so of keys that we do not know only amounts stay. */
static bool is_fdinfo_fact(const char *line)
{
	static const char *const identity[] = { "drm-driver:*", "drm-pdev:*", "pdev:*", NULL };
	static const char *const units[] = { "", "ns", "[KMG]iB", "kB", "Hz", "[KM]Hz", "%", NULL };
	const char *colon = strchr(line, ':');
	if (!colon || fnmatch("*name:*", line, 0) == 0)
		return false;
	const char *unit = colon + 1 + strspn(colon + 1, DIGITS ". \t");
	return matches_any_glob(line, identity) || matches_any_glob(unit, units);
}

static bool rewrite_fdinfo(const char *path, char *text, struct array *kept)
{
	(void)path;
	struct fdinfo info;
	char *copy = xstrdup(text);
	bool is_drm = fdinfo_parse(copy, &info);
	free(copy);
	keep_lines(text, is_fdinfo_fact, kept);
	return is_drm;
}

/* A session manager gets another's name, or a replay would give it the compositor's work. */
static bool rewrite_process_name(const char *path, char *text, struct array *kept)
{
	char name[32];
	format_into(name, sizeof(name), "process-%ld", strtol(path + strlen("/proc/"), NULL, 10));
	text[strcspn(text, " \n")] = '\0';
	if (text[0])
		array_append_text(kept, drm_is_session_manager(text) ? "init" : name);
	return true;
}

static bool is_uevent_fact(const char *line)
{
	static const char *const facts[] = { "DRIVER=*", "PCI_*", "OF_*", "MODALIAS=*", NULL };
	return matches_any_glob(line, facts);
}

static bool rewrite_uevent(const char *path, char *text, struct array *kept)
{
	(void)path;
	keep_lines(text, is_uevent_fact, kept);
	return true;
}

/* i915's report names the process in its first line, and goes on to dump its buffers. */
static bool rewrite_hang_report(const char *path, char *text, struct array *kept)
{
	(void)path;
	text = text_trim(text);
	array_append_text(kept, !text[0] || strcmp(text, I915_NO_REPORT) == 0 ? text : "GPU HANG");
	return true;
}

/* A row begins with a kernel address, and some chip makers add the process's name. */
static bool rewrite_mali_table(const char *path, char *text, struct array *kept)
{
	(void)path;
	for (char *line; (line = strsep(&text, "\n")) && text;) {
		char *word = line + strspn(line, " ");
		bool is_total = fnmatch("mali[0-9] *", line, 0) == 0;
		if (!is_total && word == line)
			continue;
		if (is_total)
			array_append(kept, line, strlen("mali0"));
		else
			array_append_text(kept, "  kctx");
		strsep(&word, " \t");
		for (const char *number;
		     (number = strsep(&word, " \t")) && number[strspn(number, DIGITS)] == '\0';) {
			array_append_text(kept, " ");
			array_append_text(kept, number);
		}
		array_append_text(kept, "\n");
	}
	return true;
}

/* The first that matches decides, and a path that none matches is left out. */
static const struct path_rule {
	const char *glob;
	enum redaction redaction;
	bool (*rewrite)(const char *path, char *text, struct array *kept);
} rules[] = {
	{ "/proc/[0-9]*/task/*", .redaction = REDACT_ALL },
	{ "/proc/[0-9]*/fdinfo/*", REDACT_SOME, rewrite_fdinfo },
	{ "/proc/[0-9]*/cmdline", REDACT_SOME, rewrite_process_name },
	{ "/proc/[0-9]*/comm", REDACT_SOME, rewrite_process_name },
	{ "/proc/[0-9]*", .redaction = REDACT_ALL },
	{ "/proc/self*", .redaction = REDACT_ALL },
	{ "/proc/loadavg", .redaction = REDACT_ALL },
	{ "/proc/sys/kernel/*name", .redaction = REDACT_ALL },
	/* With this number, a replay would open whichever PMU has it on its own machine. */
	{ "/sys/bus/event_source/devices/*/type", .redaction = REDACT_ALL },
	{ "/sys/fs/*", .redaction = REDACT_ALL },
	{ "*/tracing/instances/*", .redaction = REDACT_ALL },
	{ "*/*serial*", .redaction = REDACT_ALL },
	{ "*/*uuid*", .redaction = REDACT_ALL },
	{ "*/unique_id", .redaction = REDACT_ALL },
	{ "/sys/*/uevent", REDACT_SOME, rewrite_uevent },
	{ "/sys/class/drm/*/error", REDACT_SOME, rewrite_hang_report },
	{ "*mali*/gpu_memory", REDACT_SOME, rewrite_mali_table },
	{ "/proc/mali/memory_usage", REDACT_SOME, rewrite_mali_table },
	{ "/sys/*", .redaction = REDACT_SOME },
	{ "/proc*", .redaction = REDACT_SOME },
	{ "/dev*", .redaction = REDACT_CONTENT },
	{ "/system/bin/*", .redaction = REDACT_CONTENT },
	{ "*", .redaction = REDACT_ALL },
};

static const struct path_rule *find_rule(const char *path)
{
	const struct path_rule *rule = rules;
	while (fnmatch(rule->glob, path, 0) != 0)
		rule++;
	return rule;
}

enum redaction redaction_for(const char *path)
{
	return find_rule(path)->redaction;
}

bool redact_content(const char *path, struct array *content)
{
	const struct path_rule *rule = find_rule(path);
	bool is_kept = true;
	if (rule->rewrite) {
		struct array kept = { 0 };
		array_add(content, 1);
		is_kept = rule->rewrite(path, content->data, &kept);
		array_finish(content);
		*content = kept;
	}
	redact_uuids(content->data, content->size);
	return is_kept;
}

void redact_uuids(char *text, size_t length)
{
	static const char zeros[] = "00000000-0000-0000-0000-000000000000";
	const size_t size = sizeof(zeros) - 1;
	for (size_t start = 0; start + size <= length; start++) {
		size_t i = 0;
		while (i < size && (zeros[i] == '-' ? text[start + i] == '-'
						    : isxdigit((unsigned char)text[start + i])))
			i++;
		if (i == size)
			memcpy(text + start, zeros, size);
	}
}
