#include <stdlib.h>

#include "base/array.h"
#include "base/parse.h"
#include "base/quantity.h"
#include "base/role.h"
#include "base/table.h"
#include "base/text.h"
#include "base/unit.h"
#include "tests/support/unit.h"

static void durations_and_sizes_read_as_people_type_them(void **state)
{
	(void)state;
	static const struct {
		bool (*parse)(const char *text, int64_t *value);
		const char *text;
		int64_t value; /* -1 if it is refused */
	} cases[] = {
		{ parse_duration, "100us", 100000 },
		{ parse_duration, " 1.5 S\r\n", 1500000000 },
		{ parse_duration, "20m", 1200000000000 },
		{ parse_duration, ".1ms", 100000 },
		{ parse_duration, "10", -1 },
		{ parse_duration, "1,5s", -1 },
		{ parse_duration, "1m30s", -1 },
		{ parse_duration, "-1s", -1 },
		{ parse_duration, "nans", -1 },
		{ parse_duration, "0x10s", -1 },
		{ parse_duration, "99999999999h", -1 },
		{ parse_size, "4096", 4096 },
		{ parse_size, "64k", 65536 },
		{ parse_size, "1.5 GiB", 1610612736 },
		{ parse_size, "500M", 524288000 },
		{ parse_size, "500m\r", 524288000 },
		{ parse_size, "500 MB", 500000000 },
		{ parse_size, "1gb", 1000000000 },
		{ parse_size, "1 MB/s", -1 },
		{ parse_size, "1 parsec", -1 },
		{ parse_duration, "5k", -1 },
		{ parse_integer, "42\n", 42 },
		{ parse_integer, "42 %", -1 },
		{ parse_integer, "", -1 },
		{ parse_integer, "+", -1 },
		{ parse_integer, "- 2", -1 },
		{ parse_integer, "\t+007\r\n", 7 },
		{ parse_integer, "-273", -273 },
		{ parse_integer, "9223372036854775807", INT64_MAX },
		{ parse_integer, "9223372036854775808", -1 },
		{ parse_integer, "-9223372036854775808", INT64_MIN },
		{ parse_integer, "-9223372036854775809", -1 },
		{ parse_integer, "99999999999999999999", -1 },
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		int64_t value;
		assert_int_equal(cases[i].parse(cases[i].text, &value) ? value : -1,
				 cases[i].value);
	}
}

static void a_typed_unit_has_one_meaning(void **state)
{
	(void)state;
	static const struct {
		const char *typed, *unit;
		double factor;
	} cases[] = {
		{ "", "W", 1 },       { "GB", "B", 1e9 },     { "GiB", "B", 0x1p30 },
		{ "G", "B", 0x1p30 }, { "MB/s", "B/s", 1e6 }, { "mib/s", "B/s", 0x1p20 },
		{ "G", "B/s", 1e9 },  { "MB", "B/s", 0 },     { "GB/s", "MB/s", 1e3 },
		{ "mhz", "Hz", 1e6 }, { "GHz", "MHz", 1e3 },  { "us", "ms", 1e-3 },
		{ "mW", "W", 1e-3 },  { "m", "V", 1e-3 },     { "M Pixel/s", "Pixel/s", 1e6 },
		{ "k/s", "/s", 1e3 }, { "m", "Pixel/s", 0 },  { " c ", "C", 1 },
		{ "ms", "Hz", 0 },    { "W", "C", 0 },
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_true(quantity_factor(cases[i].typed, cases[i].unit) == cases[i].factor);
}

static void a_counter_has_a_key_and_may_have_a_role(void **state)
{
	(void)state;
	assert_string_equal(counter_key_of_name("GPU busy").text, "busy");
	assert_string_equal(counter_key_of_name("% Load/store rate (L2)").text,
			    "load_store_rate_l2");
	assert_int_equal(role_of_name("GPU Frequency"), ROLE_FREQUENCY);
	assert_int_equal(role_of_name("GPU utilization"), ROLE_NONE);
	assert_int_equal(role_of_vendor_name("GPU %Utilization"), ROLE_BUSY);
	for (enum role role = ROLE_NONE + 1; role < ROLE_COUNT; role++)
		assert_int_equal(role_of_key(counter_key_of_name(roles[role].name).text), role);
}

static void a_vendors_counter_is_scaled_to_its_role(void **state)
{
	(void)state;
	static const struct {
		const char *name, *unit;
		enum role role;
		int scale; /* at 50 samples a second */
	} cases[] = {
		{ "% Stalled on System Memory", "%", ROLE_MEMORY_STALL, 1 },
		{ "% Stalled On System Memory", "%", ROLE_MEMORY_STALL, 100 },
		{ "(?) % Texture Fetch Stall", "%", ROLE_TEXTURE_STALL, 1 },
		{ "% Texture Fetch Stall", "B", ROLE_TEXTURE_STALL, 0 },
		{ "Pre-clipped Polygons/Second", "", ROLE_PRIMITIVES, 1 },
		{ "Total input primitives", "", ROLE_PRIMITIVES, 50 },
		{ "Total input primitives", "%", ROLE_PRIMITIVES, 0 },
		{ "Textures / Fragment", "", ROLE_SAMPLES_PER_FRAGMENT, 1 },
		{ "Read Total (Bytes/sec)", "B", ROLE_READ_BANDWIDTH, 1 },
		{ "Read Total (Bytes/sec)", "MB/s", ROLE_READ_BANDWIDTH, 0 },
		{ "Output external read bytes", "B", ROLE_READ_BANDWIDTH, 50 },
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		assert_int_equal(role_of_vendor_name(cases[i].name), cases[i].role);
		assert_int_equal((int)role_scale(cases[i].role, cases[i].name, cases[i].unit, 50),
				 cases[i].scale);
	}
}

static void text_from_outside_is_made_harmless(void **state)
{
	(void)state;
	char valid[] = "\xc3\xa9\n\xff\xc0\x80\xed\xa0\x80\xe2\x82";
	text_make_utf8(valid);
	assert_string_equal(valid, "\xc3\xa9\n????????");

	char printable[] = "\xc3\xa9\x1b[2J\xc2\x9b";
	text_make_printable(printable);
	assert_string_equal(printable, "\xc3\xa9?[2J??");
	assert_int_equal(text_width(printable), 7);
}

static void assert_printed(bool as_csv, const char *expected)
{
	static const struct table_column columns[] = { { "name", false }, { "value", true } };
	struct table table;
	table_init(&table, columns, ARRAY_LEN(columns));
	table_add(&table, "=1+1");
	table_add(&table, "-1");
	table_add(&table, "\xc3\xa9, \"b\"");
	table_add(&table, "%s", "");

	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	if (as_csv)
		table_print_csv(&table, true, out);
	else
		table_print_text(&table, "", out);
	fclose(out);
	assert_string_equal(text, expected);
	free(text);
	table_finish(&table);
}

static void tables_align_and_keep_formulas_as_text(void **state)
{
	(void)state;
	assert_printed(false, "name    value\n=1+1       -1\n\xc3\xa9, \"b\"\n");
	assert_printed(true, "name,value\n'=1+1,-1\n\"\xc3\xa9, \"\"b\"\"\",\n");
}

static void units_print_as_in_perfetto(void **state)
{
	(void)state;
	char text[32];
	unit_format_packed(text, sizeof(text),
			   UNIT_TRIANGLE | PER(UNIT_MILLISECOND | TIMES(UNIT_MILLISECOND)));
	assert_string_equal(text, "Triangle/ms:ms");
	unit_format_packed(text, sizeof(text), UNIT_WATT | TIMES(UNIT_HOUR));
	assert_string_equal(text, "W:h");
}

static bool is_less(const void *item, const void *key)
{
	return *(const int *)item < *(const int *)key;
}

static void an_array_stays_sorted(void **state)
{
	(void)state;
	static const int added[] = { 5, 9, 1, 5, 7 }, places[] = { 0, 1, 0, 1, 3 };
	static const int sorted[] = { 1, 5, 5, 7, 9 };
	struct array array = { 0 };
	for (size_t i = 0; i < ARRAY_LEN(added); i++) {
		size_t place = array_find_place(&array, sizeof(int), &added[i], is_less);
		assert_int_equal(place, places[i]);
		int *item = array_insert(&array, place, sizeof(int));
		assert_int_equal(*item, 0);
		*item = added[i];
	}
	assert_int_equal(array.size, sizeof(sorted));
	assert_memory_equal(array.data, sorted, sizeof(sorted));
	array_finish(&array);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(durations_and_sizes_read_as_people_type_them),
		cmocka_unit_test(a_typed_unit_has_one_meaning),
		cmocka_unit_test(a_counter_has_a_key_and_may_have_a_role),
		cmocka_unit_test(a_vendors_counter_is_scaled_to_its_role),
		cmocka_unit_test(text_from_outside_is_made_harmless),
		cmocka_unit_test(tables_align_and_keep_formulas_as_text),
		cmocka_unit_test(units_print_as_in_perfetto),
		cmocka_unit_test(an_array_stays_sorted),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
