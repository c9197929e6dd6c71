#include "base/role.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/unit.h"
#include "base/util.h"

#define BYTES_PER_SECOND (UNIT_BYTE | PER(UNIT_SECOND))

#define MESA_DOUBT "(?) " /* before the names of formulas that it has not verified */
/* Mesa gives this as a fraction from a7xx on. Only its capital O tells it from Qualcomm's. */
#define MESA_FRACTION "% Stalled On System Memory"

const struct role_info roles[ROLE_COUNT] = {
	[ROLE_FREQUENCY] = { "frequency", NAME_FREQUENCY, UNIT_HERTZ, { NULL } },
	[ROLE_MEMORY] = { "memory", NAME_MEMORY, UNIT_BYTE, { NULL } },
	[ROLE_BUSY] = { "busy",
			NAME_BUSY,
			UNIT_PERCENT,
			{ "GPU % Utilization", "GPU utilization" } },
	[ROLE_AWAKE] = { "awake", NAME_AWAKE, UNIT_NONE, { NULL } },
	[ROLE_TEMPERATURE] = { "temperature", NAME_TEMPERATURE, UNIT_CELSIUS, { NULL } },
	[ROLE_POWER] = { "power", NAME_POWER, UNIT_WATT, { NULL } },
	[ROLE_POWER_LIMIT] = { "power_limit", NAME_POWER_LIMIT, UNIT_WATT, { NULL } },
	[ROLE_FREQUENCY_LIMIT] = { "frequency_limit", NAME_FREQUENCY_LIMIT, UNIT_HERTZ, { NULL } },
	[ROLE_MEMORY_FREQUENCY] = { "memory_frequency",
				    NAME_MEMORY_FREQUENCY,
				    UNIT_HERTZ,
				    { NULL } },
	[ROLE_MEMORY_BUSY] = { "memory_busy", NAME_MEMORY_BUSY, UNIT_PERCENT, { NULL } },
	[ROLE_READ_BANDWIDTH] = { "memory_read_bandwidth",
				  NAME_READ_BANDWIDTH,
				  BYTES_PER_SECOND,
				  { "Read Total (Bytes/sec)", "Output external read bytes",
				    "Output external read bytes/second" } },
	[ROLE_WRITE_BANDWIDTH] = { "memory_write_bandwidth",
				   NAME_WRITE_BANDWIDTH,
				   BYTES_PER_SECOND,
				   { "Write Total (Bytes/sec)", "Output external write bytes",
				     "Output external write bytes/second" } },
	[ROLE_THERMAL_THROTTLING] = { "thermal_throttling",
				      NAME_THERMAL_THROTTLING,
				      UNIT_PERCENT,
				      { NULL } },
	[ROLE_POWER_THROTTLING] = { "power_throttling",
				    NAME_POWER_THROTTLING,
				    UNIT_PERCENT,
				    { NULL } },
	[ROLE_CPU_FREQUENCY] = { "cpu_frequency", NAME_CPU_FREQUENCY, UNIT_HERTZ, { NULL } },
	[ROLE_CPU_FREQUENCY_LIMIT] = { "cpu_frequency_limit",
				       NAME_CPU_FREQUENCY_LIMIT,
				       UNIT_HERTZ,
				       { NULL } },
	[ROLE_CPU_TOP_FREQUENCY] = { "cpu_top_frequency",
				     NAME_CPU_TOP_FREQUENCY,
				     UNIT_HERTZ,
				     { NULL } },
	[ROLE_THERMAL_STATUS] = { "thermal_status", NAME_THERMAL_STATUS, UNIT_NONE, { NULL } },
	[ROLE_BATTERY_POWER] = { "battery_power", NAME_BATTERY_POWER, UNIT_WATT, { NULL } },
	[ROLE_CORES_USED] = { "cores_used", NAME_CORES_USED, UNIT_NONE, { NULL } },
	[ROLE_CORES_ALLOWED] = { "cores_allowed", NAME_CORES_ALLOWED, UNIT_NONE, { NULL } },
	[ROLE_RESIDENT_MEMORY] = { "resident_memory", NAME_RESIDENT_MEMORY, UNIT_BYTE, { NULL } },
	[ROLE_THREAD_RUNNING] = { "thread_running", NAME_THREAD_RUNNING, UNIT_PERCENT, { NULL } },
	[ROLE_THREAD_WAITING] = { "thread_waiting", NAME_THREAD_WAITING, UNIT_PERCENT, { NULL } },
	[ROLE_ACTIVE_CYCLES] = { "gpu_active_cycles",
				 NAME_ACTIVE_CYCLES,
				 PER(UNIT_SECOND),
				 { NULL } },
	[ROLE_VERTICES] = { "vertices",
			    NAME_VERTICES,
			    UNIT_VERTEX | PER(UNIT_SECOND),
			    { "Vertices Shaded / Second", "Position shader thread invocations" } },
	[ROLE_PRIMITIVES] = { "primitives",
			      NAME_PRIMITIVES,
			      UNIT_PRIMITIVE | PER(UNIT_SECOND),
			      { "Pre-clipped Polygons / Second", "Total input primitives" } },
	[ROLE_FRAGMENTS] = { "fragments",
			     NAME_FRAGMENTS,
			     UNIT_FRAGMENT | PER(UNIT_SECOND),
			     { "Fragments Shaded / Second", "Fragment threads",
			       "All fragment threads" } },
	[ROLE_PIXELS] = { "pixels", NAME_PIXELS, UNIT_PIXEL | PER(UNIT_SECOND), { NULL } },
	[ROLE_TEXTURE_BANDWIDTH] = { "texture_read_bandwidth",
				     NAME_TEXTURE_BANDWIDTH,
				     BYTES_PER_SECOND,
				     { "Texture Memory Read BW (Bytes/Second)",
				       "Texture Memory Read BW (Bytes/sec)",
				       "Texture read bytes from external memory",
				       "Texture unit read bytes from external memory" } },
	[ROLE_VERTEX_BANDWIDTH] = { "vertex_read_bandwidth",
				    NAME_VERTEX_BANDWIDTH,
				    BYTES_PER_SECOND,
				    { "Vertex Memory Read (Bytes/Second)",
				      "Vertex Memory Read (Bytes/sec)" } },
	[ROLE_FRAGMENT_QUEUE] = { "fragment_queue_utilization",
				  NAME_FRAGMENT_QUEUE,
				  UNIT_PERCENT,
				  { "Main phase queue utilization",
				    "Fragment iterator utilization" } },
	[ROLE_VERTEX_QUEUE] = { "vertex_queue_utilization",
				NAME_VERTEX_QUEUE,
				UNIT_PERCENT,
				{ "Binning phase queue utilization",
				  "Non-fragment queue utilization",
				  "Vertex iterator utilization" } },
	[ROLE_COMPUTE_QUEUE] = { "compute_queue_utilization",
				 NAME_COMPUTE_QUEUE,
				 UNIT_PERCENT,
				 { "Compute iterator utilization" } },
	[ROLE_TILER] = { "tiler_utilization", NAME_TILER, UNIT_PERCENT, { NULL } },
	[ROLE_SHADER_BUSY] = { "shader_busy_rate",
			       NAME_SHADER_BUSY,
			       UNIT_PERCENT,
			       { "% Shaders Busy" } },
	[ROLE_SHADER_RUNNING] = { "shader_core_utilization",
				  NAME_SHADER_RUNNING,
				  UNIT_PERCENT,
				  { "Execution core utilization" } },
	[ROLE_ARITHMETIC] = { "arithmetic_unit_utilization",
			      NAME_ARITHMETIC,
			      UNIT_PERCENT,
			      { "% Time ALUs Working" } },
	[ROLE_ARITHMETIC_CAPACITY] = { "alu_capacity_used",
				       NAME_ARITHMETIC_CAPACITY,
				       UNIT_PERCENT,
				       { "% Shader ALU Capacity Utilized" } },
	[ROLE_TEXTURE] = { "texture_unit_utilization",
			   NAME_TEXTURE,
			   UNIT_PERCENT,
			   { "% Texture Pipes Busy" } },
	[ROLE_VARYING] = { "varying_unit_utilization", NAME_VARYING, UNIT_PERCENT, { NULL } },
	[ROLE_LOAD_STORE] = { "load_store_unit_utilization",
			      NAME_LOAD_STORE,
			      UNIT_PERCENT,
			      { "Load-Store Utilization" } },
	[ROLE_VERTEX_SHARE] = { "vertex_shading_share",
				NAME_VERTEX_SHARE,
				UNIT_PERCENT,
				{ "% Time Shading Vertices" } },
	[ROLE_FRAGMENT_SHARE] = { "fragment_shading_share",
				  NAME_FRAGMENT_SHARE,
				  UNIT_PERCENT,
				  { "% Time Shading Fragments" } },
	[ROLE_COMPUTE_SHARE] = { "compute_shading_share",
				 NAME_COMPUTE_SHARE,
				 UNIT_PERCENT,
				 { "% Time Compute" } },
	[ROLE_OCCUPANCY] = { "wave_occupancy",
			     NAME_OCCUPANCY,
			     UNIT_PERCENT,
			     { "% Wave Context Occupancy" } },
	[ROLE_HIGH_REGISTER_WARPS] = { "high_register_warp_rate",
				       NAME_HIGH_REGISTER_WARPS,
				       UNIT_PERCENT,
				       { "All registers warp percentage" } },
	[ROLE_SHADER_STALL] = { "shader_stall_rate",
				NAME_SHADER_STALL,
				UNIT_PERCENT,
				{ "% Shaders Stalled" } },
	[ROLE_TEXTURE_STALL] = { "texture_stall_rate",
				 NAME_TEXTURE_STALL,
				 UNIT_PERCENT,
				 { "% Texture Fetch Stall" } },
	[ROLE_VERTEX_STALL] = { "vertex_fetch_stall_rate",
				NAME_VERTEX_STALL,
				UNIT_PERCENT,
				{ "% Vertex Fetch Stall" } },
	[ROLE_MEMORY_STALL] = { "memory_stall_rate",
				NAME_MEMORY_STALL,
				UNIT_PERCENT,
				{ "% Stalled on System Memory" } },
	[ROLE_READ_STALL] = { "memory_read_stall_rate",
			      NAME_READ_STALL,
			      UNIT_PERCENT,
			      { "Output external read stall percentage",
				"Output external read stall rate" } },
	[ROLE_WRITE_STALL] = { "memory_write_stall_rate",
			       NAME_WRITE_STALL,
			       UNIT_PERCENT,
			       { "Output external write stall percentage",
				 "Output external write stall rate" } },
	[ROLE_TEXTURE_L1_MISSES] = { "texture_l1_miss_rate",
				     NAME_TEXTURE_L1_MISSES,
				     UNIT_PERCENT,
				     { "% Texture L1 Miss" } },
	[ROLE_TEXTURE_L2_MISSES] = { "texture_l2_miss_rate",
				     NAME_TEXTURE_L2_MISSES,
				     UNIT_PERCENT,
				     { "% Texture L2 Miss" } },
	[ROLE_VISIBLE_PRIMITIVES] = { "visible_primitive_rate",
				      NAME_VISIBLE_PRIMITIVES,
				      UNIT_PERCENT,
				      { "Visible primitive percentage" } },
	[ROLE_REJECTED_PRIMITIVES] = { "primitive_rejection_rate",
				       NAME_REJECTED_PRIMITIVES,
				       UNIT_PERCENT,
				       { "% Prims Trivially Rejected" } },
	[ROLE_TINY_PRIMITIVES] = { "sample_cull_rate",
				   NAME_TINY_PRIMITIVES,
				   UNIT_PERCENT,
				   { "Sample test cull percentage" } },
	[ROLE_OVERDRAW] = { "fragments_per_pixel",
			    NAME_OVERDRAW,
			    UNIT_FRAGMENT | PER(UNIT_PIXEL),
			    { NULL } },
	[ROLE_SAMPLES_PER_FRAGMENT] = { "texture_samples_per_fragment",
					NAME_SAMPLES_PER_FRAGMENT,
					PER(UNIT_FRAGMENT),
					{ "Textures / Fragment" } },
	[ROLE_SM_ACTIVITY] = { "sm_activity", NAME_SM_ACTIVITY, UNIT_PERCENT, { NULL } },
	[ROLE_SM_OCCUPANCY] = { "sm_occupancy", NAME_SM_OCCUPANCY, UNIT_PERCENT, { NULL } },
	[ROLE_TENSOR_ACTIVITY] = { "tensor_activity",
				   NAME_TENSOR_ACTIVITY,
				   UNIT_PERCENT,
				   { NULL } },
	[ROLE_FP16_ACTIVITY] = { "fp16_activity", NAME_FP16_ACTIVITY, UNIT_PERCENT, { NULL } },
	[ROLE_FP32_ACTIVITY] = { "fp32_activity", NAME_FP32_ACTIVITY, UNIT_PERCENT, { NULL } },
	[ROLE_FP64_ACTIVITY] = { "fp64_activity", NAME_FP64_ACTIVITY, UNIT_PERCENT, { NULL } },
	[ROLE_INTEGER_ACTIVITY] = { "integer_activity",
				    NAME_INTEGER_ACTIVITY,
				    UNIT_PERCENT,
				    { NULL } },
	[ROLE_DRAM_ACTIVITY] = { "dram_activity", NAME_DRAM_ACTIVITY, UNIT_PERCENT, { NULL } },
};

static bool is_same_name(const char *left, const char *right)
{
	for (;; left++, right++) {
		while (*left == ' ')
			left++;
		while (*right == ' ')
			right++;
		if (tolower((unsigned char)*left) != tolower((unsigned char)*right))
			return false;
		if (!*left)
			return true;
	}
}

enum role role_of_name(const char *name)
{
	for (enum role role = ROLE_NONE + 1; role < ROLE_COUNT; role++) {
		if (is_same_name(name, roles[role].name))
			return role;
	}
	return ROLE_NONE;
}

enum role role_of_vendor_name(const char *name)
{
	if (strncmp(name, MESA_DOUBT, strlen(MESA_DOUBT)) == 0)
		name += strlen(MESA_DOUBT);
	for (enum role role = ROLE_NONE + 1; role < ROLE_COUNT; role++) {
		const char *const *names = roles[role].vendor_names;
		for (size_t i = 0; i < ARRAY_LEN(roles[role].vendor_names) && names[i]; i++) {
			if (is_same_name(name, names[i]))
				return role;
		}
	}
	return ROLE_NONE;
}

enum role role_of_key(const char *key)
{
	for (enum role role = ROLE_NONE + 1; role < ROLE_COUNT; role++) {
		if (strcmp(key, roles[role].key) == 0)
			return role;
	}
	return ROLE_NONE;
}

static bool is_per_second(const char *unit)
{
	const char *last = strrchr(unit, '/');
	return last && strcmp(last, "/s") == 0;
}

double role_scale(enum role role, const char *name, const char *unit, double samples_per_second)
{
	char own_unit[64];
	unit_format_packed(own_unit, sizeof(own_unit), roles[role].unit);
	if (strcmp(unit, own_unit) == 0)
		return strcmp(name, MESA_FRACTION) == 0 ? 100 : 1;

	/* A unit with a prefix, or of another kind, says that the counter is something else. */
	bool is_bytes = roles[role].unit == BYTES_PER_SECOND;
	bool is_count = !is_bytes && !role_is_common(role) && roles[role].unit != UNIT_PERCENT;
	if (is_count ? strpbrk(unit, "%B") != NULL : !is_bytes || (*unit && strcmp(unit, "B") != 0))
		return 0;
	bool is_for_each_sample =
		is_per_second(own_unit) && !is_per_second(unit) && !strcasestr(name, "sec");
	return is_for_each_sample ? samples_per_second : 1;
}

struct counter_key counter_key_of_name(const char *name)
{
	enum role role = role_of_name(name);
	if (role != ROLE_NONE)
		name = roles[role].key;

	struct counter_key key = { "" };
	size_t length = 0;
	bool starts_word = false;
	for (; *name && length + 2 < sizeof(key.text); name++) {
		unsigned char letter = (unsigned char)*name;
		if (!isalnum(letter)) {
			starts_word = length > 0;
			continue;
		}
		if (starts_word)
			key.text[length++] = '_';
		key.text[length++] = (char)tolower(letter);
		starts_word = false;
	}
	return key;
}
