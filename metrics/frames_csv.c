#include "metrics/frames_csv.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/table.h"
#include "metrics/memory_stream.h"

void frames_csv_print_titles(FILE *out)
{
	fputs("file,process,pid,api,stream,frame,time_ns,interval_ms,cpu_ms,gpu_ms,thread_cpu_ms,"
	      "compile_ms,hitch\n",
	      out);
}

static char *format_stream(const struct run *run, const struct frames *stream)
{
	static const struct table_column columns[] = { { "file", false },
						       { "process", false },
						       { "pid", true },
						       { "api", false },
						       { "stream", true } };
	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns));
	table_add(&table, "%s", run->path);
	table_add(&table, "%s", stream->process ? stream->process : "");
	table_add(&table, "%.0d", (int)stream->pid);
	table_add(&table, "%s", frame_api_name(stream->api));
	table_add(&table, "%zu", stream->stream);

	struct array cells = { 0 };
	FILE *memory = memory_stream_open(&cells);
	table_print_csv(&table, false, memory);
	fclose(memory);
	table_finish(&table);
	((char *)cells.data)[cells.size - 1] = '\0';
	return cells.data;
}

void frames_csv_print_row(void *data, const struct run *run, const struct frames *stream,
			  const struct frame_times *frame, bool is_hitch)
{
	struct frames_csv *csv = data;
	if (stream != csv->stream) {
		free(csv->stream_cells);
		csv->stream = stream;
		csv->stream_cells = format_stream(run, stream);
	}
	/* With a precision of 0, a number of 0 prints as nothing. */
	fprintf(csv->out, "%s,%.0" PRIu32 ",%" PRId64, csv->stream_cells, frame->number,
		frame_end_ns(frame) - run->origin_ns);
	const int64_t times_ns[] = { frame->interval_ns, frame->cpu_ns, frame->gpu_ns,
				     frame->thread_cpu_ns, frame->compile_ns };
	for (size_t i = 0; i < ARRAY_LEN(times_ns); i++) {
		if (times_ns[i] == FRAME_UNKNOWN)
			fputc(',', csv->out);
		else
			fprintf(csv->out, ",%" PRId64 ".%06" PRId64, times_ns[i] / NS_PER_MS,
				times_ns[i] % NS_PER_MS);
	}
	fputs(is_hitch ? ",1\n" : ",0\n", csv->out);
}

void frames_csv_finish(struct frames_csv *csv)
{
	free(csv->stream_cells);
	*csv = (struct frames_csv){ .out = csv->out };
}
