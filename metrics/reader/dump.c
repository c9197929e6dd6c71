#include "metrics/reader/dump.h"

#include <inttypes.h>
#include <strings.h>

#include "base/parse.h"
#include "base/text.h"
#include "metrics/reader/frames.h"

#define MAX_LINE_BYTES 1024
#define SEPARATORS " \t\r,;\""

static const char *const titles[] = { "timestamp", "gpu_duration", "cpu_duration" };
#define COLUMNS ARRAY_LEN(titles)

struct line {
	char text[MAX_LINE_BYTES + 1];
	bool is_whole; /* it ended with a line feed */
	size_t count;
	char *cells[COLUMNS + 1];
};

static void take_line(struct bytes *in, struct line *line)
{
	size_t length = MIN(bytes_left(*in), MAX_LINE_BYTES);
	const uint8_t *feed = memchr(in->next, '\n', length);
	line->is_whole = feed != NULL;
	if (feed)
		length = (size_t)(feed - in->next);
	memcpy(line->text, in->next, length);
	line->text[length] = '\0';
	in->next += length + line->is_whole;

	char *rest = text_skip_byte_order_mark(line->text);
	line->count = 0;
	while (line->count <= COLUMNS &&
	       (line->cells[line->count] = strtok_r(NULL, SEPARATORS, &rest)))
		line->count++;
	if (line->count > 0 && line->cells[0][0] == '#')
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
	size_t size = stream_peek(stream, MAX_LINE_BYTES);
	struct bytes in = { stream->unread.next, stream->unread.next + MIN(size, MAX_LINE_BYTES) };
	struct line line = { 0 };
	while (bytes_left(in) > 0 && line.count == 0)
		take_line(&in, &line);
	return is_header(&line);
}

static bool parse_nanoseconds(const char *text, int64_t limit_ns, int64_t *ns)
{
	return parse_integer(text, ns) && *ns >= 0 && *ns < limit_ns;
}

static bool parse_row(const struct line *line, struct frame *frame)
{
	*frame = (struct frame){ .gpu_ns = FRAME_UNKNOWN, .interval_ns = FRAME_UNKNOWN };
	return line->count == COLUMNS &&
	       parse_nanoseconds(line->cells[0], TIME_LIMIT_NS, &frame->cpu_begin_ns) &&
	       (strcasecmp(line->cells[1], "nan") == 0 ||
		parse_nanoseconds(line->cells[1], READER_MAX_FRAME_NS, &frame->gpu_ns)) &&
	       parse_nanoseconds(line->cells[2], READER_MAX_FRAME_NS, &frame->cpu_ns);
}

/* The timestamps are the caller's. If they are closer than the work took, they are not in ns. */
static int64_t interval_between(const struct frame *before, const struct frame *frame)
{
	int64_t interval_ns = frame->cpu_begin_ns - before->cpu_begin_ns;
	bool is_credible = before->cpu_begin_ns != NO_TIME &&
			   interval_ns > MIN(before->cpu_ns, frame->cpu_ns) / 2;
	return is_credible ? interval_ns : FRAME_UNKNOWN;
}

void dump_read(struct reader *reader, struct byte_stream *stream)
{
	reader->is_recognised = true;
	struct frame before = { .cpu_begin_ns = NO_TIME }, frame;
	for (uint64_t number = 1; stream_peek(stream, MAX_LINE_BYTES) > 0; number++) {
		struct line line;
		take_line(&stream->unread, &line);
		bool is_last = !line.is_whole && stream_peek(stream, 1) == 0;
		if (!reader_is_ok(reader) || stream->input->is_bomb)
			return;
		if (line.count == 0 || is_header(&line))
			continue;

		if (parse_row(&line, &frame) && (line.is_whole || is_last)) {
			frame.interval_ns = interval_between(&before, &frame);
			frames_add(reader, &frame, NULL);
			before = frame;
		} else if (is_last && line.count < COLUMNS) {
			reader->run->truncated = true;
		} else {
			reader_fail(reader,
				    "line %" PRIu64 " is not three whole numbers of nanoseconds",
				    number);
		}
	}
}
