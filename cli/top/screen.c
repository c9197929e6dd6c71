#define NCURSES_WIDECHAR 1
#include "cli/top/screen.h"

#include <curses.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wchar.h>

#include "base/text.h"
#include "cli/top/history.h"

#define MAX_COLUMNS 1024
#define GRAPH_LEVELS 8

enum color_pair {
	PAIR_WARNING = 1,
	PAIR_FIRST_GRAPH,
};

static const short graph_colors[] = { COLOR_GREEN, COLOR_CYAN, COLOR_BLUE, COLOR_MAGENTA,
				      COLOR_RED };

static struct {
	SCREEN *terminal;
	const wchar_t *levels; /* the characters of a graph, from blank to full */
	int messages_fd;       /* stands in for stderr, which would write over the view */
	int stderr_fd;
} screen;

static void hold_messages(void)
{
	screen.messages_fd = memfd_create("messages", MFD_CLOEXEC);
	screen.stderr_fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	fcntl(screen.messages_fd, F_SETFL, O_APPEND);
	dup2(screen.messages_fd, STDERR_FILENO);
}

static void release_messages(void)
{
	dup2(screen.stderr_fd, STDERR_FILENO);
	char bytes[4096];
	ssize_t size;
	for (off_t at = 0; (size = pread(screen.messages_fd, bytes, sizeof(bytes), at)) > 0;
	     at += size)
		write_all(STDERR_FILENO, bytes, (size_t)size);
	close_fd(&screen.messages_fd);
	close_fd(&screen.stderr_fd);
}

void screen_latest_message(char *text, size_t size)
{
	char tail[1024];
	off_t end = lseek(screen.messages_fd, 0, SEEK_END);
	ssize_t length = pread(screen.messages_fd, tail, sizeof(tail) - 1,
			       MAX(end - (off_t)sizeof(tail) + 1, 0));
	tail[MAX(length, 0)] = '\0';
	const char *all = text_trim(tail), *last = strrchr(all, '\n');
	format_into(text, size, "%s", last ? last + 1 : all);
	text_make_printable(text);
}

bool screen_prepare(void)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return false;
	setlocale(LC_CTYPE, "");
	return true;
}

bool screen_open(void)
{
	screen.terminal = newterm(NULL, stdout, stdin);
	if (!screen.terminal)
		return false;
	/* Until it has been ended once, ncurses makes a write of each move of the cursor. */
	endwin();
	if (!tigetstr("cup")) {
		delscreen(screen.terminal);
		return false;
	}

	screen.levels = strcmp(nl_langinfo(CODESET), "UTF-8") == 0 ? L" ▁▂▃▄▅▆▇█" : L" _.-:=+##";
	refresh();
	cbreak();
	noecho();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	curs_set(0);
	typeahead(-1); /* or each refresh polls for keys several times */
	const char *no_color = getenv("NO_COLOR");
	if (has_colors() && !(no_color && no_color[0])) {
		start_color();
		use_default_colors();
		init_pair(PAIR_WARNING, COLOR_YELLOW, -1);
		for (size_t i = 0; i < ARRAY_LEN(graph_colors); i++)
			init_pair((short)(PAIR_FIRST_GRAPH + i), graph_colors[i], -1);
	}
	hold_messages();
	return true;
}

void screen_close(void)
{
	endwin();
	delscreen(screen.terminal);
	release_messages();
}

static bool is_hung_up(void)
{
	struct pollfd input = { .fd = STDIN_FILENO };
	return poll(&input, 1, 0) > 0;
}

enum top_key screen_take_key(void)
{
	switch (getch()) {
	case ERR:
		return is_hung_up() ? TOP_KEY_QUIT : TOP_KEY_NONE;
	case 'q':
	case 'Q':
		return TOP_KEY_QUIT;
	case 'r':
	case 'R':
		return TOP_KEY_RECORD;
	case 'c':
	case 'C':
		return TOP_KEY_COUNTERS;
	case 's':
	case 'S':
		return TOP_KEY_SORT;
	case KEY_UP:
		return TOP_KEY_UP;
	case KEY_DOWN:
		return TOP_KEY_DOWN;
	case KEY_PPAGE:
		return TOP_KEY_PAGE_UP;
	case KEY_NPAGE:
		return TOP_KEY_PAGE_DOWN;
	default:
		return TOP_KEY_OTHER;
	}
}

size_t screen_width(void)
{
	return (size_t)MIN(COLS, MAX_COLUMNS);
}

size_t screen_height(void)
{
	return (size_t)MAX(LINES - 2, 0);
}

/* Draws what fits in a row, with "?" for what the locale cannot show. Returns the columns used. */
static int draw_text(int row, const char *text, attr_t attributes)
{
	wchar_t letters[MAX_COLUMNS];
	int count = 0, columns = 0;
	for (size_t left = strlen(text); left > 0 && count < MAX_COLUMNS;) {
		wchar_t letter = (unsigned char)*text;
		size_t size = letter < 0x80 ? 1 : mbrtowc(&letter, text, left, &(mbstate_t){ 0 });
		int width = size > left ? -1 : wcwidth(letter);
		if (columns + abs(width) > (int)screen_width())
			break;
		columns += abs(width);
		letters[count++] = width < 0 ? L'?' : letter;
		size = size > left ? 1 : size;
		text += size;
		left -= size;
	}
	attrset((int)attributes);
	if (count > 0)
		mvaddnwstr(row, 0, letters, count);
	return columns;
}

/*
 * The latest value is at the right edge. A gap is blank, 0 is the lowest level, and the highest
 * stays unused, which parts the graph from the one above.
 */
static void draw_strip(int row, int column, const struct top_strip *strip)
{
	wchar_t letters[GRAPH_LENGTH];
	int width = (int)screen_width(), count = MIN(width - column, GRAPH_LENGTH);
	if (count <= 0)
		return;
	double top = fmax(strip->graph->top, top_graph_peak(strip->graph, (size_t)count));
	double range = (double)(strip->row_count * GRAPH_LEVELS - 2);
	for (int i = 0; i < count; i++) {
		double value = strip->graph->values[count - 1 - i];
		long level = isnan(value) ? 0 : 1 + lround(value > 0 ? value / top * range : 0);
		level -= (long)strip->row * GRAPH_LEVELS;
		letters[i] = screen.levels[MIN(MAX(level, 0), GRAPH_LEVELS)];
	}
	attrset(COLOR_PAIR(PAIR_FIRST_GRAPH + strip->color % ARRAY_LEN(graph_colors)));
	mvaddnwstr(row, width - count, letters, count);
}

static void draw_bar(int row, const char *text)
{
	draw_text(row, text, A_NORMAL);
	mvchgat(row, 0, -1, A_REVERSE, 0, NULL);
}

void screen_draw(const char *top_bar, const struct array *lines, size_t first,
		 const char *bottom_bar)
{
	const attr_t styles[] = { [TOP_STYLE_PLAIN] = A_NORMAL,
				  [TOP_STYLE_FAINT] = A_DIM,
				  [TOP_STYLE_HEADING] = A_BOLD,
				  [TOP_STYLE_WARNING] = A_BOLD | COLOR_PAIR(PAIR_WARNING) };
	erase();
	size_t end = MIN(array_count(lines, struct top_line), first + screen_height());
	for (size_t i = first; i < end; i++) {
		const struct top_line *line = (const struct top_line *)lines->data + i;
		int row = (int)(i - first) + 1;
		int columns = draw_text(row, line->text, styles[line->style]);
		if (line->strip.graph)
			draw_strip(row, columns + STRIP_MARGIN, &line->strip);
	}
	draw_bar(0, top_bar);
	draw_bar(LINES - 1, bottom_bar);
	refresh();
}
