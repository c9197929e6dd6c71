#include "cli/top/view.h"

#include "base/clock.h"
#include "cli/top/screen.h"
#include "protos/message.h"

#define BAR_MAX 512
#define LEAST_PROCESS_LINES 5

/* Blocks are for when they leave room for some processes, or there is only one. */
static void lay_out_gpus(const struct top_view *view, struct array *lines)
{
	const Gputap__Reading *reading = view->layout.reading;
	layout_gpu_blocks(&view->layout, lines);
	size_t needed = array_count(lines, struct top_line);
	if (reading->n_gpus > 1 && needed + LEAST_PROCESS_LINES > screen_height()) {
		lines_finish(lines);
		layout_gpu_rows(&view->layout, lines);
	}
}

static void write_top_bar(const struct top_view *view, size_t hidden_lines, char *bar)
{
	const struct top_recorder *recorder = &view->recorder;
	char more[48] = "", recording[48] = "";
	if (hidden_lines)
		format_into(more, sizeof(more), "   %zu more below", hidden_lines);
	int seconds = (int)((clock_now_ns() - recorder->start_ns) / NS_PER_S);
	if (recorder->is_stopping)
		format_into(recording, sizeof(recording), "   SAVING");
	else if (recorder->pid)
		format_into(recording, sizeof(recording), "   RECORDING %d:%02d", seconds / 60,
			    seconds % 60);
	format_into(bar, BAR_MAX, "gputap top   every %s%s%s",
		    pretty_duration(view->period_ns).text, recording, more);
}

static void draw(struct top_view *view)
{
	struct array lines = { 0 };
	size_t count = 0, height = screen_height();
	if (view->reply) {
		view->layout.width = screen_width();
		lay_out_gpus(view, &lines);
		count = layout_processes(&view->layout, view->first_line + height, &lines);
		count += array_count(&lines, struct top_line);
	}
	view->first_line = MIN(view->first_line, count - MIN(count, height));

	char top_bar[BAR_MAX], bottom_bar[BAR_MAX], message[BAR_MAX];
	write_top_bar(view, count - MIN(count, view->first_line + height), top_bar);
	screen_latest_message(message, sizeof(message));
	format_into(bottom_bar, sizeof(bottom_bar), "q quit   r %s   %s",
		    view->recorder.pid ? "stop" : "record", message);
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
