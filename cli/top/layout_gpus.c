#include <string.h>

#include "cli/top/layout.h"

#define TITLE_WIDTH 10
#define VALUE_WIDTH 15
#define LIST_MAX 512
#define WIDTH_FOR_NAMES 120
#define NAME_WIDTH 28

/* The counters that tell which part of a GPU holds it back, and what the system tells of heat. */
static const char *const labels[ROLE_COUNT] = {
	[ROLE_MEMORY_BUSY] = "memory bus",
	[ROLE_READ_BANDWIDTH] = "reads",
	[ROLE_WRITE_BANDWIDTH] = "writes",
	[ROLE_CPU_FREQUENCY] = "CPU clock",
	[ROLE_THERMAL_STATUS] = "thermal status",
	[ROLE_BATTERY_POWER] = "battery",
	[ROLE_FRAGMENT_QUEUE] = "fragment queue",
	[ROLE_VERTEX_QUEUE] = "vertex queue",
	[ROLE_COMPUTE_QUEUE] = "compute queue",
	[ROLE_TILER] = "tiler",
	[ROLE_SHADER_BUSY] = "shaders",
	[ROLE_SHADER_RUNNING] = "shader cores",
	[ROLE_ARITHMETIC] = "arithmetic",
	[ROLE_TEXTURE] = "texture",
	[ROLE_VARYING] = "varying",
	[ROLE_LOAD_STORE] = "load/store",
	[ROLE_OCCUPANCY] = "occupancy",
	[ROLE_TEXTURE_STALL] = "texture stalls",
	[ROLE_VERTEX_STALL] = "vertex stalls",
	[ROLE_MEMORY_STALL] = "memory stalls",
	[ROLE_READ_STALL] = "read stalls",
	[ROLE_WRITE_STALL] = "write stalls",
	[ROLE_SM_ACTIVITY] = "SMs",
	[ROLE_SM_OCCUPANCY] = "occupancy",
	[ROLE_TENSOR_ACTIVITY] = "tensor",
	[ROLE_FP16_ACTIVITY] = "FP16",
	[ROLE_FP32_ACTIVITY] = "FP32",
	[ROLE_FP64_ACTIVITY] = "FP64",
	[ROLE_INTEGER_ACTIVITY] = "integer",
	[ROLE_DRAM_ACTIVITY] = "DRAM",
};

/* Those that have no role. An error is shown only while it is above 0. */
static const struct extra_counter {
	const char *key;
	const char *label; /* NULL for an error */
} extra_counters[] = {
	{ "video_engine_busy", "video" },
	{ "video_encoder_busy", "encoder" },
	{ "video_decoder_busy", "decoder" },
	{ "pcie_receive_bandwidth", "PCIe in" },
	{ "pcie_transmit_bandwidth", "PCIe out" },
	{ "fan_duty", "fan" },
	{ "fan_speed", "fan" },
	{ "last_xid", NULL },
	{ "row_remapping_pending", NULL },
	{ "row_remapping_failed", NULL },
};

static const struct extra_counter *find_extra(const Gputap__LiveCounter *counter)
{
	for (size_t i = 0; i < ARRAY_LEN(extra_counters); i++) {
		if (strcmp(extra_counters[i].key, counter->key) == 0)
			return &extra_counters[i];
	}
	return NULL;
}

static bool is_error(const Gputap__LiveCounter *counter)
{
	const struct extra_counter *extra = find_extra(counter);
	return counter->is_cumulative || (extra && !extra->label);
}

/* Items with commas between, after a title, on as many lines as they need. */
struct item_list {
	struct array *lines;
	size_t width;
	const char *title;
	enum top_style style;
	char text[LIST_MAX];
};

static void list_end_line(struct item_list *list)
{
	if (!list->text[0])
		return;
	lines_add(list->lines, list->style, "%-*s%s", TITLE_WIDTH, list->title, list->text);
	list->title = "";
	list->text[0] = '\0';
}

static void list_add(struct item_list *list, const char *label, const char *value)
{
	size_t size = strlen(", ") + strlen(label) + strlen(" ") + strlen(value);
	if (TITLE_WIDTH + strlen(list->text) + size > MIN(list->width, LIST_MAX))
		list_end_line(list);
	size_t length = strlen(list->text);
	format_into(list->text + length, LIST_MAX - length, "%s%s%s%s", length ? ", " : "", label,
		    value[0] ? " " : "", value);
}

static bool is_gauge(enum role role)
{
	for (size_t i = 0; i < GAUGE_COUNT; i++) {
		if (top_gauges[i].role == role)
			return true;
	}
	return false;
}

static struct pretty value_text(double value, const char *unit)
{
	return pretty_quantity(strcmp(unit, "%") == 0 ? round(value) : value, unit);
}

static struct pretty counter_text(const Gputap__LiveCounter *counter)
{
	return value_text(reading_value(counter), counter->unit);
}

static void add_counters(const struct top_layout *layout, struct array *lines, const char *title,
			 Gputap__LiveCounter *const *counters, size_t count)
{
	struct item_list list = { lines, layout->width, title, TOP_STYLE_PLAIN, "" };
	for (size_t i = 0; i < count; i++) {
		enum role role = role_of_key(counters[i]->key);
		const struct extra_counter *extra = find_extra(counters[i]);
		const char *label = extra ? extra->label : labels[role];
		if (layout->shows_every_counter)
			label = is_gauge(role) ? NULL : counters[i]->key;
		if (label)
			list_add(&list, label, counter_text(counters[i]).text);
	}
	list_end_line(&list);
}

static void add_throttling(struct item_list *list, const Gputap__LiveGpu *gpu)
{
	const Gputap__LiveCounter *heat = reading_gpu_counter(gpu, ROLE_THERMAL_THROTTLING);
	const Gputap__LiveCounter *power = reading_gpu_counter(gpu, ROLE_POWER_THROTTLING);
	const Gputap__LiveCounter *cap = reading_gpu_counter(gpu, ROLE_FREQUENCY_LIMIT);
	if (reading_value(heat) > 0)
		list_add(list, "throttled by heat", counter_text(heat).text);
	if (reading_value(power) > 0)
		list_add(list, "throttled by power", counter_text(power).text);
	if (cap && reading_value(cap) < cap->peak)
		list_add(list, "clock capped at", counter_text(cap).text);
}

static bool is_first_with_its_gap(const Gputap__LiveGpu *gpu, size_t index)
{
	const char *gap = gpu->counters[index]->gap;
	for (size_t i = 0; gap && i < index; i++) {
		if (gpu->counters[i]->gap && strcmp(gpu->counters[i]->gap, gap) == 0)
			return false;
	}
	return gap != NULL;
}

static void add_warnings(const struct top_layout *layout, struct array *lines, const char *title,
			 const Gputap__LiveGpu *gpu)
{
	struct item_list list = { lines, layout->width, title, TOP_STYLE_WARNING, "" };
	add_throttling(&list, gpu);
	if (gpu->resets)
		list_add(&list, "resets", pretty_number((double)gpu->resets).text);
	for (size_t i = 0; i < gpu->n_counters; i++) {
		if (is_error(gpu->counters[i]) && gpu->counters[i]->value > 0)
			list_add(&list, gpu->counters[i]->name,
				 counter_text(gpu->counters[i]).text);
		if (is_first_with_its_gap(gpu, i))
			list_add(&list, "gap:", gpu->counters[i]->gap);
	}
	if (!gpu->n_counters)
		list_add(&list, "no counter can be read; `gputap doctor` says why", "");
	list_end_line(&list);
}

static void add_system(const struct top_layout *layout, struct array *lines)
{
	const Gputap__Reading *reading = layout->reading;
	if (!reading->n_gpus)
		lines_add(lines, TOP_STYLE_WARNING, "No GPU was found; `gputap doctor` says why");
	add_counters(layout, lines, "System", reading->system, reading->n_system);
}

/* A graph that is high enough has the mean and the peak of what it shows beside it. */
static void add_graph(const struct top_layout *layout, struct array *lines, const char *title,
		      const char *value, const char *unit, struct top_strip strip)
{
	if (!strip.graph) {
		lines_add(lines, TOP_STYLE_PLAIN, "  %-*s%s", TITLE_WIDTH - 2, title, value);
		return;
	}
	size_t shown = layout->width - MIN(layout->width, TITLE_WIDTH + VALUE_WIDTH + STRIP_MARGIN);
	const struct pretty mean = value_text(top_graph_mean(strip.graph, shown), unit);
	const struct pretty peak = value_text(top_graph_peak(strip.graph, shown), unit);
	const char *rows[][2] = {
		{ title, value }, { "  mean", mean.text }, { "  peak", peak.text }, { "", "" }
	};
	strip.row_count = layout->graph_rows;
	for (size_t i = 0; i < strip.row_count; i++) {
		const char **row = rows[MIN(i, ARRAY_LEN(rows) - 1)];
		strip.row = strip.row_count - 1 - i;
		lines_add(lines, i == 0 ? TOP_STYLE_PLAIN : TOP_STYLE_FAINT, "  %-*s%-*s",
			  TITLE_WIDTH - 2, row[0], VALUE_WIDTH, row[1])
			->strip = strip;
	}
}

static void add_app(const struct top_layout *layout, struct array *lines)
{
	const struct top_history *history = layout->history;
	const Gputap__LiveProcess *app = history ? history->app : NULL;
	if (!app)
		return;
	lines_add(lines, TOP_STYLE_HEADING, "Frames of %s (pid %d)", reading_process_name(app),
		  app->pid);
	add_graph(layout, lines, "FPS", pretty_number(reading_frame_rate(app)).text, "",
		  (struct top_strip){ .graph = &history->frame_rate, .color = 0 });
	if (!isnan(top_graph_peak(&history->frame_gpu_ms, GRAPH_LENGTH)))
		add_graph(layout, lines, "GPU", value_text(reading_frame_gpu_ms(app), "ms").text,
			  "ms", (struct top_strip){ .graph = &history->frame_gpu_ms, .color = 1 });
}

static void add_heading(struct array *lines, const Gputap__LiveGpu *gpu)
{
	lines_add(lines, TOP_STYLE_HEADING, "GPU %u: %s (%s%s%s, %s)", gpu->id, gpu->name,
		  gpu->driver, gpu->driver_version ? " " : "",
		  gpu->driver_version ? gpu->driver_version : "", gpu->bus_id);
}

static void add_gauge(const struct top_layout *layout, struct array *lines,
		      const Gputap__LiveGpu *gpu, size_t index)
{
	const struct top_gauge *gauge = &top_gauges[index];
	const Gputap__LiveCounter *counter = reading_gpu_counter(gpu, gauge->role);
	if (!counter)
		return;
	struct top_strip strip = { .color = index };
	if (layout->history)
		strip.graph = &top_history_of(layout->history, gpu->id)[index];
	add_graph(layout, lines, gauge->title, gauge_text(gauge, gpu).text, counter->unit, strip);
}

static void add_block(const struct top_layout *layout, struct array *lines,
		      const Gputap__LiveGpu *gpu)
{
	add_heading(lines, gpu);
	if (gpu->uuid)
		lines_add(lines, TOP_STYLE_PLAIN, "%-*s%s", TITLE_WIDTH, "  UUID", gpu->uuid);
	for (size_t i = 0; i < GAUGE_COUNT; i++)
		add_gauge(layout, lines, gpu, i);
	add_counters(layout, lines, "  Load", gpu->counters, gpu->n_counters);
	size_t size_before = lines->size;
	add_warnings(layout, lines, "  Note", gpu);
	/* Throttling comes and goes, and the graphs would change their height with its note. */
	if (layout->history && lines->size == size_before)
		lines_add(lines, TOP_STYLE_PLAIN, "%s", "");
}

void layout_gpu_blocks(const struct top_layout *layout, struct array *lines)
{
	for (size_t i = 0; i < layout->reading->n_gpus; i++)
		add_block(layout, lines, layout->reading->gpus[i]);
	add_system(layout, lines);
	add_app(layout, lines);
}

static void add_gpu_table(const struct top_layout *layout, bool has_graphs, struct array *lines)
{
	const Gputap__Reading *reading = layout->reading;
	bool has_names = layout->width >= WIDTH_FOR_NAMES;
	struct table_column columns[3 + GAUGE_COUNT] = { { "GPU", true }, { "Name", false } };
	for (size_t i = 0; i < GAUGE_COUNT; i++)
		columns[1 + has_names + i] = (struct table_column){ top_gauges[i].title, true };

	size_t count = 1 + (size_t)has_names + GAUGE_COUNT;
	columns[count++] = (struct table_column){ has_graphs ? "Busy, lately" : "", false };

	struct table table;
	table_init(&table, columns, count);
	for (size_t i = 0; i < reading->n_gpus; i++) {
		const Gputap__LiveGpu *gpu = reading->gpus[i];
		table_add(&table, "%u", gpu->id);
		if (has_names)
			table_add(&table, "%.*s", NAME_WIDTH, gpu->name);
		for (size_t j = 0; j < GAUGE_COUNT; j++)
			table_add(&table, "%*s", top_gauges[j].width,
				  gauge_text(&top_gauges[j], gpu).text);
		table_add(&table, "%s", ""); /* the graph's place */
	}
	lines_add_table(lines, &table);
}

static void add_warnings_of_all(const struct top_layout *layout, struct array *lines)
{
	for (size_t i = 0; i < layout->reading->n_gpus; i++) {
		char title[24];
		format_into(title, sizeof(title), "GPU %u", layout->reading->gpus[i]->id);
		add_warnings(layout, lines, title, layout->reading->gpus[i]);
	}
	add_system(layout, lines);
}

void layout_gpu_graphs(const struct top_layout *layout, struct array *lines)
{
	add_gpu_table(layout, false, lines);
	for (size_t i = 0; i < layout->reading->n_gpus; i++) {
		add_heading(lines, layout->reading->gpus[i]);
		add_gauge(layout, lines, layout->reading->gpus[i], 0);
	}
	add_warnings_of_all(layout, lines);
	add_app(layout, lines);
}

void layout_gpu_rows(const struct top_layout *layout, struct array *lines)
{
	size_t first_row = array_count(lines, struct top_line) + 1;
	add_gpu_table(layout, true, lines);
	struct top_line *rows = (struct top_line *)lines->data + first_row;
	for (size_t i = 0; i < layout->reading->n_gpus; i++)
		rows[i].strip = (struct top_strip){
			.graph = top_history_of(layout->history, layout->reading->gpus[i]->id),
			.row_count = 1,
		};
	add_warnings_of_all(layout, lines);
}
