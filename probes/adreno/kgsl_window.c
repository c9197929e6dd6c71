/*
 * gpubusy holds the busy and total time of the last finished window: a second in which the GPU was
 * awake, however long that took. A read during slumber zeroes it until the next window ends.
 *
 * A sample is made when a window ends, so that its value covers the time that the window did.
 */
#include "probes/adreno/kgsl_window.h"

#include <errno.h>
#include <fcntl.h>

#include "base/clock.h"
#include "base/parse.h"
#include "probes/adreno/kgsl_abi.h"
#include "probes/linux/node.h"
#include "probes/offer.h"

#define SOURCE_NAME "KGSL busy time"
#define WINDOW_FILE KGSL_SYSFS "/gpubusy"
#define WINDOW_NS NS_PER_S
/* The file changes once a second, but only a read during a slumber shows that there was one. */
#define PERIOD_NS (40 * NS_PER_MS)
/* The driver's idle timer, and the time that two reads take to show a slumber. */
#define SLUMBER_SEEN_AFTER_NS (80 * NS_PER_MS + 3 * PERIOD_NS / 2)

struct window_reader {
	int fd;
	int64_t busy_us, total_us; /* as last read */
	bool has_seen_an_end;      /* so the open window began during the recording */
	bool has_slumbered;        /* in the open window */
	double finished_ns;        /* busy time up to the end of the last window */
	double known_ns;   /* with an estimate for the open window up to its first slumber */
	double sampled_ns; /* what the samples have given of that */
	int64_t sampled_at_ns;
	int64_t ended_at_ns; /* the last window, or else when the file was first read */
};

static int open_window(struct source *source, const struct source_request *request)
{
	(void)request;
	struct window_reader *reader = source->data;
	*reader = (struct window_reader){ .fd = root_open(O_RDONLY, WINDOW_FILE) };
	return MIN(reader->fd, 0);
}

static double at_ratio(int64_t busy_us, int64_t total_us, int64_t elapsed_ns)
{
	return (double)busy_us / (double)total_us * (double)MAX(elapsed_ns, 0);
}

static void end_window(struct window_reader *reader, int64_t busy_us, int64_t total_us,
		       int64_t elapsed_ns, struct sample *sample)
{
	if (!reader->has_slumbered) {
		reader->finished_ns += at_ratio(busy_us, total_us, elapsed_ns);
	} else if (reader->has_seen_an_end) {
		reader->finished_ns += (double)busy_us * NS_PER_US;
	} else {
		reader->finished_ns = reader->sampled_ns;
		sample->restarted = true;
		sample->gap_reason =
			"the driver's first second may hold work from before the recording";
	}
	reader->known_ns = reader->finished_ns;
	reader->has_seen_an_end = true;
	reader->has_slumbered = false;
}

/* An estimate that proved too high, or more time than the interval has, is settled in the next. */
static int give_sample(struct window_reader *reader, int64_t time_ns, struct sample *sample)
{
	double most_ns = (double)(time_ns - reader->sampled_at_ns);
	reader->sampled_ns += MIN(MAX(reader->known_ns - reader->sampled_ns, 0), most_ns);
	sample->time_ns = reader->sampled_at_ns = time_ns;
	sample->values[0].total = (uint64_t)reader->sampled_ns;
	return 0;
}

static int read_window(struct source *source, const struct source_request *request,
		       struct sample *sample)
{
	(void)request;
	struct window_reader *reader = source->data;
	char text[64];
	ssize_t length = reread_text(reader->fd, text, sizeof(text));
	if (length < 0)
		return (int)length;
	int64_t busy_us, total_us, now_ns = clock_now_ns();
	const char *rest = parse_leading_integer(text, &busy_us);
	if (!rest || !parse_leading_integer(rest, &total_us) || busy_us < 0 || total_us < 0)
		return 0;

	int64_t last_busy_us = reader->busy_us, last_total_us = reader->total_us;
	int64_t elapsed_ns = now_ns - reader->ended_at_ns;
	reader->busy_us = busy_us;
	reader->total_us = total_us;
	reader->has_slumbered |= !total_us;
	if (!reader->sampled_at_ns) {
		reader->ended_at_ns = now_ns;
		return give_sample(reader, now_ns, sample);
	}
	if (total_us && (busy_us != last_busy_us || total_us != last_total_us)) {
		end_window(reader, busy_us, total_us, elapsed_ns, sample);
		reader->ended_at_ns = now_ns;
		return give_sample(reader, now_ns, sample);
	}
	/* The open window may never end, so its work so far is taken to be like the last one's. */
	if (!total_us && last_total_us) {
		reader->known_ns =
			reader->finished_ns +
			at_ratio(last_busy_us, last_total_us, elapsed_ns - SLUMBER_SEEN_AFTER_NS);
		return give_sample(reader, now_ns, sample);
	}
	/* A mean that left out the last second would be off by much in a short recording. */
	if (sample->is_extra &&
	    (reader->has_seen_an_end || (!total_us && elapsed_ns > WINDOW_NS))) {
		if (total_us)
			reader->known_ns =
				reader->finished_ns + at_ratio(busy_us, total_us, elapsed_ns);
		return give_sample(reader, now_ns, sample);
	}
	/* A wake does not show. Only a window's length later is it known that no work followed. */
	if (!total_us && now_ns - reader->sampled_at_ns > WINDOW_NS)
		return give_sample(reader, now_ns - WINDOW_NS, sample);
	return SOURCE_NO_SAMPLE;
}

void kgsl_add_busy_window(struct gpu *gpu)
{
	static const struct source_ops ops = { .open = open_window,
					       .read = read_window,
					       .close = source_close_fd,
					       .destroy = source_free_data };
	static const struct counter_spec busy = {
		NAME_BUSY,
		"Share of wall time in which the GPU had work, a second at a time.",
		UNIT_PERCENT,
		GROUP_SYSTEM,
		"busy_ns / (1e7 * t)",
		COUNTER_DEFAULT,
	};

	int fd = root_open(O_RDONLY, WINDOW_FILE);
	if (fd < 0) {
		if (fd != -ENOENT)
			offer_blame_file(gpu, ROLE_BUSY, SOURCE_NAME, WINDOW_FILE, fd);
		return;
	}
	close_fd(&fd);
	struct source *source =
		source_create(gpu, SOURCE_NAME, &ops, xcalloc(1, sizeof(struct window_reader)));
	source->min_period_ns = source->max_period_ns = PERIOD_NS;
	source->holds_samples_back = true;
	source_add_input(source, "busy_ns", (struct source_input){ .kind = INPUT_TOTAL });
	source_add_counters(source, &busy, 1);
}
