#include "base/role.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/unit.h"
#include "base/util.h"

#define BYTES_PER_SECOND (UNIT_BYTE | PER(UNIT_SECOND))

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
				  { "Read Total (Bytes/sec)" } },
	[ROLE_WRITE_BANDWIDTH] = { "memory_write_bandwidth",
				   NAME_WRITE_BANDWIDTH,
				   BYTES_PER_SECOND,
				   { "Write Total (Bytes/sec)" } },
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
	[ROLE_CORES_USED] = { "cores_used", NAME_CORES_USED, UNIT_NONE, { NULL } },
	[ROLE_CORES_ALLOWED] = { "cores_allowed", NAME_CORES_ALLOWED, UNIT_NONE, { NULL } },
	[ROLE_RESIDENT_MEMORY] = { "resident_memory", NAME_RESIDENT_MEMORY, UNIT_BYTE, { NULL } },
	[ROLE_THREAD_RUNNING] = { "thread_running", NAME_THREAD_RUNNING, UNIT_PERCENT, { NULL } },
	[ROLE_THREAD_WAITING] = { "thread_waiting", NAME_THREAD_WAITING, UNIT_PERCENT, { NULL } },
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
