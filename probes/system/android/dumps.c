#include "probes/system/android/dumps.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/android.h"
#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "base/util.h"

#define DIGITS "0123456789"

/* Leaves room to add the time that the device has slept. */
#define LATEST_PRESENT_NS (INT64_MAX / 4)

#define HIGHEST_THERMAL_STATUS 6

enum sensor_type {
	SENSOR_UNKNOWN = -1,
	SENSOR_GPU = 1,
	SENSOR_SKIN = 3,
};

/* Returns what follows the prefix, or NULL if the text does not start with it. */
static const char *after(const char *text, const char *prefix)
{
	return text && strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static const char *skip(const char *text, const char *prefix)
{
	return after(text, prefix) ? text + strlen(prefix) : text;
}

/* From Android 15 the name is inside a description, and ends with "#ID". */
static bool copy_name(const char *line, struct layer_line *layer)
{
	const char *name = skip(line, "RequestedLayerState{");
	size_t length = strlen(name);
	const char *id = name == line ? NULL : strrchr(name, '#');
	if (id)
		length = (size_t)(id + 1 - name) + strspn(id + 1, DIGITS);
	if (length > LAYER_NAME_MAX)
		return false;
	memcpy(layer->name, name, length);
	layer->name[length] = '\0';
	return true;
}

/* Some builds put a hash code before the name. */
static const char *skip_hash_code(const char *name)
{
	size_t length = strspn(name, DIGITS "abcdef");
	return name[length] == ' ' ? name + length + 1 : name;
}

bool dump_parse_layer(const char *line, struct layer_line *layer)
{
	if (!copy_name(line, layer))
		return false;
	const char *label = skip_hash_code(layer->name);
	const char *in_view = skip(skip(label, "SurfaceView["), "SurfaceView - ");
	const char *package = skip(in_view, "VRI-");
	size_t length = strspn(package, PACKAGE_LETTERS);
	if (length == 0 || length > PROCESS_NAME_MAX || package[length] != '/')
		return false;

	layer->is_surface_view = in_view != label;
	format_into(layer->package, sizeof(layer->package), "%.*s", (int)length, package);
	format_into(layer->label, sizeof(layer->label), "%.*s", (int)strcspn(label, "#@"), label);
	return true;
}

/* A line is the desired present time, the actual one, and the time that the frame was ready. */
static const char *parse_present(const char *text, int64_t *present_ns)
{
	int64_t other;
	text = parse_leading_integer(text, &other);
	text = text ? parse_leading_integer(text, present_ns) : NULL;
	return text ? parse_leading_integer(text, &other) : NULL;
}

bool dump_parse_history(const char *text, struct layer_history *history)
{
	*history = (struct layer_history){ 0 };
	text = parse_leading_integer(text, &history->refresh_ns);
	size_t line_count = 0, known_count = 0;
	/* Two layers of one name give their histories in turn, and the first is taken. */
	for (int64_t latest_ns = 0, present_ns;
	     text && text[text_indent(text)] && line_count < HISTORY_MAX_FRAMES; line_count++) {
		if (!(text = parse_present(text, &present_ns)))
			return false;
		history->has_pending = present_ns == INT64_MAX;
		if (present_ns < 0 || present_ns > LATEST_PRESENT_NS) {
			history->presents_ns[history->count++] = PRESENT_UNKNOWN;
		} else if (present_ns > latest_ns) {
			history->presents_ns[history->count++] = latest_ns = present_ns;
			known_count = history->count;
		}
	}
	/* A later dump fills in the fences that are pending at the end. */
	history->count = known_count;
	history->is_the_layers_own = line_count == HISTORY_MAX_FRAMES;
	return text != NULL;
}

static void keep_hottest(double *hottest, double celsius)
{
	if (sensor_is_working(celsius) && (isnan(*hottest) || celsius > *hottest))
		*hottest = celsius;
}

/* Takes what follows "Temperature{mValue=". Some HALs give no types, but their zones' names. */
static void parse_sensor(const char *text, struct thermal_dump *dump)
{
	char *end, name[64];
	double celsius = strtod(text, &end);
	int64_t type;
	text = after(end, ", mType=");
	text = after(text ? parse_leading_integer(text, &type) : NULL, ", mName=");
	if (!text)
		return;
	format_into(name, sizeof(name), "%.*s", (int)strcspn(text, ",\n"), text);
	if (type == SENSOR_SKIN)
		keep_hottest(&dump->skin_celsius, celsius);
	else if (type == SENSOR_GPU ||
		 (type == SENSOR_UNKNOWN && fnmatch("gpu*", name, FNM_CASEFOLD) == 0))
		keep_hottest(&dump->gpu_celsius, celsius);
}

struct thermal_dump dump_parse_thermal(const char *text)
{
	struct thermal_dump dump = { NAN, NAN, NAN };
	bool is_current = false, has_hal = true;
	for (const char *line = text, *rest; *line; line += text_indent(line)) {
		int64_t status;
		if ((rest = after(line, "Temperature{mValue="))) {
			if (is_current)
				parse_sensor(rest, &dump);
		} else {
			/* The sensors under other headings are stale. */
			is_current = after(line, "Current temperatures from HAL:");
			has_hal &= !after(line, "HAL Ready: false");
		}
		if ((rest = after(line, "Thermal Status: ")) &&
		    parse_leading_integer(rest, &status) && status >= 0 &&
		    status <= HIGHEST_THERMAL_STATUS)
			dump.status = (double)status;
		line += strcspn(line, "\n");
	}
	/* Without a HAL the service says 0 for ever. */
	if (!has_hal)
		dump.status = NAN;
	return dump;
}
