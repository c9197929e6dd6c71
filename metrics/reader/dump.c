#include "metrics/reader/dump.h"

#include <inttypes.h>
#include <strings.h>

#include "base/parse.h"
#include "base/text.h"
#include "metrics/reader/dump_rows.h"

#define DUMP_MAX_ROWS 20000000
#define MAX_LINE_BYTES 1024
#define SEPARATORS " \t,;\""

static const char *const titles[] = { "timestamp", "gpu_duration", "cpu_duration" };
#define COLUMNS ARRAY_LEN(titles)

struct line {
	char text[MAX_LINE_BYTES + 1];
	bool is_whole; /* it had a line ending */
	size_t count;
	char *cells[COLUMNS + 1];
};

static void take_line(struct bytes *in, struct line *line)
{
	size_t size = MIN(bytes_left(*in), MAX_LINE_BYTES), length = 0;
	while (length < size && in->next[length] != '\n' && in->next[length] != '\r')
		length++;
	line->is_whole = length < size;
	memcpy(line->text, in->next, length);
	line->text[length] = '\0';
	bool is_crlf = length + 1 < size && memcmp(in->next + length, "\r\n", 2) == 0;
	in->next += length + line->is_whole + is_crlf;

	char *rest = text_skip_byte_order_mark(line->text);
	line->count = 0;
	while (line->count <= COLUMNS &&
	       (line->cells[line->count] = strtok_r(NULL, SEPARATORS, &rest)))
		line->count++;
	/* A spreadsheet's "#VALUE!" at the start of a row is no comment. */
	int64_t number;
	bool is_like_row =
		line->count == COLUMNS && parse_integer(line->cells[COLUMNS - 1], &number);
	if (line->count > 0 && line->cells[0][0] == '#' && !is_like_row)
		line->count = 0;
}

static bool is_header(const struct line *line)
{
	for (size_t i = 0; i < COLUMNS; i++) {
		if (line->count != COLUMNS || strcasecmp(line->cells[i], titles[i]) != 0)
			return false;
	}
	return true;
}

bool dump_is_next(struct byte_stream *stream)
{
	size_t size = stream_peek(stream, MAX_LINE_BYTES), text_size = 0;
	while (text_size < MIN(size, MAX_LINE_BYTES) && stream->unread.next[text_size] >= '\t')
		text_size++;
	char text[MAX_LINE_BYTES + 1];
	format_into(text, sizeof(text), "%.*s", (int)text_size, (const char *)stream->unread.next);
	return strcasestr(text, titles[1]) != NULL;
}

static bool parse_nanoseconds(const char *text, int64_t limit_ns, int64_t *ns)
{
	return parse_integer(text, ns) && *ns >= 0 && *ns < limit_ns;
}

static bool parse_row(const struct line *line, struct dump_row *row)
{
	row->gpu_ns = FRAME_UNKNOWN;
	return line->count == COLUMNS &&
	       parse_nanoseconds(line->cells[0], TIME_LIMIT_NS, &row->timestamp) &&
	       (strcasecmp(line->cells[1], "nan") == 0 ||
		parse_nanoseconds(line->cells[1], READER_MAX_FRAME_NS, &row->gpu_ns)) &&
	       parse_nanoseconds(line->cells[2], READER_MAX_FRAME_NS, &row->cpu_ns);
}

/*
 * A last line with no line feed may be an editor's doing, or the file may be cut inside its last
 * number. That is likely if the number has fewer digits than all those above it.
 */
static bool is_cut(const struct dump_row *last, const struct array *rows)
{
	int64_t next_power = 10;
	while (next_power <= last->cpu_ns)
		next_power *= 10;
	array_for_each(const struct dump_row, row, rows) {
		if (row->cpu_ns < next_power)
			return false;
	}
	return rows->size > 0;
}

static void read_rows(struct reader *reader, struct byte_stream *stream, struct array *rows)
{
	struct dump_row row = { 0 };
	bool has_header = false;
	for (uint64_t number = 1; stream_peek(stream, MAX_LINE_BYTES) > 0; number++) {
		struct line line;
		take_line(&stream->unread, &line);
		bool is_last = !line.is_whole && stream_peek(stream, 1) == 0;
		if (!reader_is_ok(reader) || stream->input->is_bomb)
			return;
		row.follows_header |= is_header(&line);
		has_header |= row.follows_header;
		if (line.count == 0 || is_header(&line) || !has_header)
			continue;

		bool is_row = parse_row(&line, &row) && (line.is_whole || is_last);
		if (is_last && (is_row ? is_cut(&row, rows) : line.count < COLUMNS)) {
			reader->run->truncated = true;
		} else if (!is_row) {
			reader_fail(reader,
				    "line %" PRIu64 " is not three whole numbers of nanoseconds",
				    number);
		} else if (array_count(rows, row) == DUMP_MAX_ROWS) {
			reader_fail(reader, "has more than %d rows", DUMP_MAX_ROWS);
		} else {
			array_append(rows, &row, sizeof(row));
			row.follows_header = false;
		}
	}
	if (!has_header)
		reader_fail(reader,
			    "lacks a timer dump's header, which is the three titles '%s %s %s'",
			    titles[0], titles[1], titles[2]);
}

void dump_read(struct reader *reader, struct byte_stream *stream)
{
	reader->is_recognised = true;
	struct array rows = { 0 };
	read_rows(reader, stream, &rows);
	if (reader_is_ok(reader))
		dump_rows_add(reader, rows.data, array_count(&rows, struct dump_row));
	array_finish(&rows);
}
