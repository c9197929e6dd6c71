/*
 * Radeon and Instinct. The text files come first, because the kernel knows each chip's units.
 * gpu_metrics adds the rest, and stands in for any file that is missing.
 */
#include "probes/amd/amdgpu.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/parse.h"
#include "probes/linux/drm_names.h"
#include "probes/linux/file_source.h"
#include "probes/linux/hwmon.h"
#include "probes/offer.h"
#include "probes/probe.h"

/* Samsung's fork keeps amdgpu's memory files. The GPU has no memory of its own. */
#define XCLIPSE_DRIVER "sgpu"
#define MEMORY_PERIOD_NS (50 * NS_PER_MS)

/* The row in force has a star, as in "1: 789Mhz *". Its index may be "S", or missing. */
static bool parse_starred_clock(const char *table, int64_t *mhz)
{
	const char *star = strchr(table, '*');
	if (!star)
		return false;
	const char *start = star;
	while (start > table && start[-1] != '\n' && start[-1] != ':')
		start--;
	const char *end = parse_leading_integer(start, mhz);
	return end && end < star && strncasecmp(end + strspn(end, " "), "MHz", 3) == 0;
}

static bool parse_percent(const char *text, int64_t *percent)
{
	return parse_integer(text, percent) && *percent <= 100;
}

static const struct file_input activity_files[] = {
	{ "memory_busy", "mem_busy_percent", .parse = parse_percent },
	{ "video_busy", "vcn_busy_percent", .signals_work = true, .parse = parse_percent },
};

static const struct file_input level_files[] = {
	{ "core_mhz", "pp_dpm_sclk", .parse = parse_starred_clock },
	{ "memory_mhz", "pp_dpm_mclk", .parse = parse_starred_clock },
};

static const struct file_input memory_files[] = {
	{ .name = "vram", "mem_info_vram_used" },
	{ .name = "visible_vram", "mem_info_vis_vram_used" },
	{ .name = "gtt", "mem_info_gtt_used" },
};

static const struct counter_spec counters[] = {
	{ NAME_MEMORY_BUSY, "Share of time in which the memory controller had work.", UNIT_PERCENT,
	  GROUP_MEMORY, "memory_busy", COUNTER_DEFAULT },
	{ NAME_VIDEO_BUSY, "Share of time in which the video engines had work.", UNIT_PERCENT,
	  GROUP_SYSTEM, "video_busy", COUNTER_DEFAULT },
	{ NAME_FREQUENCY, "The shader clock's level.", UNIT_HERTZ, GROUP_SYSTEM,
	  "core_mhz * 1000000", COUNTER_DEFAULT },
	{ NAME_MEMORY_FREQUENCY, "The memory clock's level.", UNIT_HERTZ, GROUP_MEMORY,
	  "memory_mhz * 1000000", COUNTER_DEFAULT },
	{ NAME_MEMORY, "Video memory in use; on an APU, whose own is small, GTT as well.",
	  UNIT_BYTE, GROUP_MEMORY, "in_use", COUNTER_DEFAULT },
	{ NAME_VRAM, "Video memory in use. An APU's is the part set aside at boot.", UNIT_BYTE,
	  GROUP_MEMORY, "vram", COUNTER_DEFAULT },
	{ "Visible VRAM used", "Video memory in use in the part that the CPU can map.", UNIT_BYTE,
	  GROUP_MEMORY, "visible_vram", COUNTER_ON_REQUEST },
	{ NAME_GTT, "System memory that the GPU has mapped.", UNIT_BYTE, GROUP_MEMORY, "gtt",
	  COUNTER_DEFAULT },
};

static void add_firmware_files(struct gpu *gpu, const char *name, const struct file_input *files,
			       size_t count)
{
	struct source *source = file_source_create(gpu, name, SOURCE_WAKES_ON_READ);
	source->min_period_ns = AMDGPU_FIRMWARE_PERIOD_NS;
	source->is_slow = true;
	file_source_add(source, gpu->identity.device_dir, files, count);
	offer_counters(source, counters, ARRAY_LEN(counters));
}

/* Returns 0 if it is unknown. */
static int64_t read_capacity(struct source *source, const char *counter_name, const char *file)
{
	int64_t total;
	if (root_read_integer(&total, "%s/%s", source->gpu->identity.device_dir, file) < 0 ||
	    total < 0)
		return 0;
	source_set_peak(source, counter_name, (double)total);
	return total;
}

static void attach_memory(struct gpu *gpu)
{
	const char *device = gpu->identity.device_dir;
	struct source *source = file_source_create(gpu, "amdgpu memory", SOURCE_HARMLESS);
	source->min_period_ns = MEMORY_PERIOD_NS;
	file_source_add(source, device, memory_files, ARRAY_LEN(memory_files));
	bool is_apu = hwmon_is_apu(gpu) || offered_name(gpu, NAME_SOCKET_POWER);
	source_define(source, "in_use",
		      gpu_has_driver(gpu, XCLIPSE_DRIVER) ? "gtt"
		      : is_apu                            ? "vram + gtt"
							  : "vram");
	if (!offer_counters(source, counters, ARRAY_LEN(counters)))
		return;

	int64_t vram = read_capacity(source, NAME_VRAM, "mem_info_vram_total");
	int64_t gtt = read_capacity(source, NAME_GTT, "mem_info_gtt_total");
	if (gpu_has_driver(gpu, XCLIPSE_DRIVER))
		gpu->identity.memory_bytes = (uint64_t)gtt;
	else if (vram && (gtt || !is_apu))
		gpu->identity.memory_bytes = (uint64_t)(is_apu ? vram + gtt : vram);
}

/* Reading the serial number wakes nothing. It is spelt as in ROCR_VISIBLE_DEVICES. */
static void read_uuid(struct gpu_identity *identity)
{
	char serial[32];
	if (root_read(serial, sizeof(serial), "%s/unique_id", identity->device_dir) > 0)
		format_into(identity->uuid, sizeof(identity->uuid), "GPU-%s", serial);
}

static void attach(struct gpu *gpu)
{
	if (gpu_has_driver(gpu, XCLIPSE_DRIVER))
		attach_memory(gpu);
	if (!gpu_has_driver(gpu, "amdgpu") || !gpu->identity.device_dir[0])
		return;
	read_uuid(&gpu->identity);
	amdgpu_attach_busy(gpu);
	add_firmware_files(gpu, "amdgpu activity", activity_files, ARRAY_LEN(activity_files));
	hwmon_attach(gpu);
	amdgpu_attach_metrics(gpu);
	if (!offered_role(gpu, ROLE_FREQUENCY) || !offered_role(gpu, ROLE_MEMORY_FREQUENCY))
		add_firmware_files(gpu, "amdgpu levels", level_files, ARRAY_LEN(level_files));
	attach_memory(gpu);
	amdgpu_attach_grbm(gpu);
}

const struct probe amdgpu_probe = { .attach = attach };
