#include "probes/adreno/kgsl_busy.h"

#include <errno.h>
#include <fcntl.h>

#include "base/clock.h"
#include "base/parse.h"
#include "probes/adreno/kgsl_abi.h"
#include "probes/linux/file_source.h"
#include "probes/linux/node.h"
#include "probes/offer.h"

#define SOURCE_NAME "KGSL busy time"
#define WINDOW_FILE KGSL_SYSFS "/gpubusy"
/* The file changes once a second, but only a read during a slumber shows that there was one. */
#define WINDOW_PERIOD_NS (40 * NS_PER_MS)

bool kgsl_parse_clock_stats(const char *text, int64_t *busy_ns)
{
	uint64_t sum_us = 0;
	do {
		int64_t us;
		text = parse_leading_integer(text, &us);
		if (!text)
			return false;
		sum_us += (uint64_t)us;
	} while (*text);
	*busy_ns = (int64_t)(sum_us * (uint64_t)NS_PER_US);
	return true;
}

static bool add_clock_stats(struct gpu *gpu)
{
	static const struct file_input file = { "busy_ns", "gpu_clock_stats", INPUT_BUSY_NS,
						.parse = kgsl_parse_clock_stats };
	static const struct counter_spec busy = {
		NAME_BUSY,
		"Share of wall time in which the GPU had work.",
		UNIT_PERCENT,
		GROUP_SYSTEM,
		"busy_ns / (1e7 * t)",
		COUNTER_DEFAULT,
	};
	struct source *source = file_source_create(gpu, SOURCE_NAME, SOURCE_HARMLESS);
	file_source_add(source, KGSL_SYSFS, &file, 1);
	return offer_counters(source, &busy, 1);
}

/*
 * gpubusy holds the busy and total time of the last finished window: a second in which the GPU was
 * awake, however long that took. A read during slumber zeroes it until the next window ends. Its
 * ratio leaves slumber out, so each window's busy time is counted once, and spread at that ratio.
 */
struct busy_window {
	int fd;
	int64_t busy_us, total_us; /* as last read */
	int64_t read_at_ns;
	double share;
	double unspread_ns;
	double spread_ns;
};

static int open_window(struct source *source, const struct source_request *request)
{
	(void)request;
	struct busy_window *window = source->data;
	*window = (struct busy_window){ .fd = root_open(O_RDONLY, WINDOW_FILE) };
	return MIN(window->fd, 0);
}

static int read_window(struct source *source, const struct source_request *request,
		       struct sample *sample)
{
	(void)request;
	struct busy_window *window = source->data;
	char text[64];
	ssize_t length = reread_text(window->fd, text, sizeof(text));
	if (length < 0)
		return (int)length;
	int64_t busy_us, total_us, now_ns = clock_now_ns();
	const char *rest = parse_leading_integer(text, &busy_us);
	if (!rest || !parse_leading_integer(rest, &total_us) || busy_us < 0 || total_us < 0)
		return 0;

	/* The first window ended before the recording began, perhaps long before. */
	bool is_first = !window->read_at_ns;
	if (total_us && (busy_us != window->busy_us || total_us != window->total_us)) {
		window->share = (double)busy_us / (double)total_us;
		window->unspread_ns += is_first ? 0 : (double)busy_us * NS_PER_US;
	}
	/* While the GPU is not seen to slumber, the next window is taken to be like this one. */
	double busy_ns = is_first ? 0 : window->share * (double)(now_ns - window->read_at_ns);
	if (!total_us)
		busy_ns = MIN(busy_ns, window->unspread_ns);
	window->unspread_ns = MAX(window->unspread_ns - busy_ns, 0);
	window->spread_ns += busy_ns;
	window->busy_us = busy_us;
	window->total_us = total_us;

	sample->time_ns = window->read_at_ns = now_ns;
	sample->values[0].total = (uint64_t)window->spread_ns;
	return 0;
}

void kgsl_add_busy_window(struct gpu *gpu)
{
	static const struct source_ops ops = { .open = open_window,
					       .read = read_window,
					       .close = source_close_fd,
					       .destroy = source_free_data };
	static const struct counter_spec busy = {
		NAME_BUSY,
		"Share of wall time in which the GPU had work. The driver tells of it a second "
		"late.",
		UNIT_PERCENT,
		GROUP_SYSTEM,
		"busy_ns / (1e7 * t)",
		COUNTER_DEFAULT,
	};

	int fd = root_open(O_RDONLY, WINDOW_FILE);
	if (fd < 0) {
		if (fd != -ENOENT)
			offer_blame(gpu, ROLE_BUSY,
				    gpu_add_file_obstacle(gpu, SOURCE_NAME, WINDOW_FILE, fd));
		return;
	}
	close_fd(&fd);
	struct source *source =
		source_create(gpu, SOURCE_NAME, &ops, xcalloc(1, sizeof(struct busy_window)));
	source->min_period_ns = source->max_period_ns = WINDOW_PERIOD_NS;
	source_add_input(source, "busy_ns", (struct source_input){ .kind = INPUT_TOTAL });
	source_add_counters(source, &busy, 1);
}

bool kgsl_add_busy(struct gpu *gpu)
{
	int64_t scales;
	if (root_read_integer(&scales, KGSL_SYSFS "/pwrscale") == 0 && !scales) {
		offer_blame(gpu, ROLE_BUSY,
			    gpu_add_obstacle(
				    gpu, SOURCE_NAME, "as root: echo 1 > " KGSL_SYSFS "/pwrscale",
				    "the driver keeps no busy time while clock scaling is off"));
		return false;
	}
	if (add_clock_stats(gpu))
		return true;
	kgsl_add_busy_window(gpu);
	return false;
}
