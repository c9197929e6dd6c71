#include "cli/top/view.h"

#include "base/clock.h"
#include "cli/top/screen.h"
#include "protos/message.h"

#define BAR_MAX 512
#define LEAST_PROCESS_LINES 5
#define MAX_GRAPH_ROWS 6

typedef void (*gpu_layout)(const struct top_layout *layout, struct array *lines);

static size_t replace_lines(struct top_layout *layout, gpu_layout add, size_t graph_rows,
			    struct array *lines)
{
	lines_finish(lines);
	layout->graph_rows = graph_rows;
	add(layout, lines);
	return array_count(lines, struct top_line);
}

/* Takes the fullest form that fits, and lets its graphs grow into what the processes leave. */
static void lay_out_gpus(struct top_layout *layout, size_t process_lines, struct array *lines)
{
	static const gpu_layout forms[] = { layout_gpu_blocks, layout_gpu_graphs, layout_gpu_rows };
	bool has_choice = layout->reading->n_gpus > 1 && !layout->shows_every_counter;
	size_t height = screen_height(), needed = MIN(process_lines, LEAST_PROCESS_LINES), form = 0;
	size_t least = replace_lines(layout, forms[form], 1, lines);
	while (least + needed > height && has_choice && form + 1 < ARRAY_LEN(forms))
		least = replace_lines(layout, forms[++form], 1, lines);

	size_t graph_count = 0;
	array_for_each(const struct top_line, line, lines)
		graph_count += line->strip.graph != NULL;
	size_t taken = least + MAX(MIN(process_lines, height / 3), LEAST_PROCESS_LINES);
	if (graph_count && taken + graph_count <= height)
		replace_lines(layout, forms[form],
			      MIN(1 + (height - taken) / graph_count, MAX_GRAPH_ROWS), lines);
}

/* Returns the number of lines in all. The processes below the screen get none. */
static size_t lay_out(struct top_view *view, struct array *lines)
{
	struct array rows = { 0 };
	reading_list_rows(view->layout.reading, view->sorts_by_memory, &rows);
	size_t row_count = array_count(&rows, struct top_row);
	view->layout.width = screen_width();
	lay_out_gpus(&view->layout, row_count ? PROCESS_HEADING_LINES + row_count : 0, lines);

	size_t end = view->first_line + screen_height();
	size_t room = end - MIN(end, array_count(lines, struct top_line));
	size_t left_out = layout_processes(&view->layout, &rows, room, lines);
	array_finish(&rows);
	return array_count(lines, struct top_line) + left_out;
}

static void write_top_bar(const struct top_view *view, char *bar)
{
	const struct top_recorder *recorder = &view->recorder;
	char state[BAR_MAX];
	int seconds = (int)((clock_now_ns() - recorder->start_ns) / NS_PER_S);
	if (recorder->is_stopping)
		format_into(state, sizeof(state), "SAVING");
	else if (recorder->pid)
		format_into(state, sizeof(state), "RECORDING %d:%02d", seconds / 60, seconds % 60);
	else
		screen_latest_message(state, sizeof(state));
	format_into(bar, BAR_MAX, "gputap top, every %s   %s",
		    pretty_duration(view->period_ns).text, state);
}

static void write_bottom_bar(const struct top_view *view, size_t hidden_lines, char *bar)
{
	char more[48] = "";
	if (hidden_lines)
		format_into(more, sizeof(more), "%zu more below", hidden_lines);
	format_into(bar, BAR_MAX, "q quit   r %-6s   s sort by %-6s   c %s counters   %s",
		    view->recorder.pid ? "stop" : "record",
		    view->sorts_by_memory ? "busy" : "memory",
		    view->layout.shows_every_counter ? "main" : "all", more);
}

static void draw(struct top_view *view)
{
	struct array lines = { 0 };
	size_t count = view->reply ? lay_out(view, &lines) : 0, height = screen_height();
	view->first_line = MIN(view->first_line, count - MIN(count, height));

	char top_bar[BAR_MAX], bottom_bar[BAR_MAX];
	write_top_bar(view, top_bar);
	write_bottom_bar(view, count - MIN(count, view->first_line + height), bottom_bar);
	screen_draw(top_bar, &lines, view->first_line, bottom_bar);
	lines_finish(&lines);
}

void top_view_show(struct top_view *view, Gputap__Reply *reply)
{
	message_destroy(view->reply);
	view->reply = reply;
	view->layout.reading = reply->reading;
	view->layout.history = &view->history;
	top_history_add(&view->history, reply->reading, view->period_ns);
	draw(view);
}

bool top_view_update(struct top_view *view)
{
	bool has_changed = view->recorder.pid || !view->reply;
	top_recorder_update(&view->recorder);
	for (enum top_key key; (key = screen_take_key()) != TOP_KEY_NONE; has_changed = true) {
		size_t step = key == TOP_KEY_UP || key == TOP_KEY_DOWN ? 1 : screen_height();
		if (key == TOP_KEY_QUIT)
			return false;
		if (key == TOP_KEY_RECORD)
			top_recorder_toggle(&view->recorder, view->call, view->socket_name);
		else if (key == TOP_KEY_COUNTERS)
			view->layout.shows_every_counter = !view->layout.shows_every_counter;
		else if (key == TOP_KEY_SORT)
			view->sorts_by_memory = !view->sorts_by_memory;
		else if (key == TOP_KEY_UP || key == TOP_KEY_PAGE_UP)
			view->first_line -= MIN(view->first_line, step);
		else if (key == TOP_KEY_DOWN || key == TOP_KEY_PAGE_DOWN)
			view->first_line += step;
	}
	if (has_changed)
		draw(view);
	return true;
}

void top_view_finish(struct top_view *view)
{
	top_recorder_finish(&view->recorder);
	screen_close();
	top_history_finish(&view->history);
	message_destroy(view->reply);
}
