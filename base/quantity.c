#include "base/quantity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/unit.h"
#include "base/util.h"

/* The series of multiples in which a value may be shown. */
enum shown_in {
	ONLY_TYPED = 0,
	DECIMAL = 1 << 0,
	BINARY = 1 << 1,
	DURATION = 1 << 2,
};

/* Those of one base stand together, and those that are shown rise. */
static const struct multiple {
	const char *symbol;
	double factor;
	enum unit base;
	unsigned shown_in;
} multiples[] = {
	{ "B", 1, UNIT_BYTE, DECIMAL | BINARY },
	{ "KB", 1e3, UNIT_BYTE, DECIMAL },
	{ "MB", 1e6, UNIT_BYTE, DECIMAL },
	{ "GB", 1e9, UNIT_BYTE, DECIMAL },
	{ "TB", 1e12, UNIT_BYTE, DECIMAL },
	{ "PB", 1e15, UNIT_BYTE, DECIMAL },
	{ "KiB", 0x1p10, UNIT_BYTE, BINARY },
	{ "MiB", 0x1p20, UNIT_BYTE, BINARY },
	{ "GiB", 0x1p30, UNIT_BYTE, BINARY },
	{ "TiB", 0x1p40, UNIT_BYTE, BINARY },
	{ "PiB", 0x1p50, UNIT_BYTE, BINARY },
	{ "bit", 1, UNIT_BIT, DECIMAL },
	{ "Kb", 1e3, UNIT_BIT, DECIMAL },
	{ "Mb", 1e6, UNIT_BIT, DECIMAL },
	{ "Gb", 1e9, UNIT_BIT, DECIMAL },
	{ "Tb", 1e12, UNIT_BIT, DECIMAL },
	{ "Pb", 1e15, UNIT_BIT, DECIMAL },
	{ "Hz", 1, UNIT_HERTZ, DECIMAL },
	{ "KHz", 1e3, UNIT_HERTZ, DECIMAL },
	{ "MHz", 1e6, UNIT_HERTZ, DECIMAL },
	{ "GHz", 1e9, UNIT_HERTZ, ONLY_TYPED },
	{ "ns", 1, UNIT_NANOSECOND, DECIMAL | DURATION },
	{ "us", 1e3, UNIT_NANOSECOND, DECIMAL | DURATION },
	{ "\u00b5s", 1e3, UNIT_NANOSECOND, ONLY_TYPED },
	{ "ms", 1e6, UNIT_NANOSECOND, DECIMAL | DURATION },
	{ "s", 1e9, UNIT_NANOSECOND, DECIMAL | DURATION },
	{ "m", 60e9, UNIT_NANOSECOND, ONLY_TYPED },
	{ "min", 60e9, UNIT_NANOSECOND, DURATION },
	{ "h", 3600e9, UNIT_NANOSECOND, DURATION },
	{ "d", 86400e9, UNIT_NANOSECOND, ONLY_TYPED },
	{ "mW", 1, UNIT_MILLIWATT, DECIMAL },
	{ "W", 1e3, UNIT_MILLIWATT, DECIMAL },
	{ "kW", 1e6, UNIT_MILLIWATT, DECIMAL },
	{ "mV", 1e-3, UNIT_VOLT, ONLY_TYPED },
	{ "V", 1, UNIT_VOLT, ONLY_TYPED },
	{ "mA", 1e-3, UNIT_AMPERE, ONLY_TYPED },
	{ "A", 1, UNIT_AMPERE, ONLY_TYPED },
};

/* For units without multiples of their own, each 1000 times the one before. */
static const char prefixes[] = "kMGTP";

/* The multiple that a unit starts with, up to any slash. Case tells "MB" from "Mb" here. */
static const struct multiple *multiple_of_unit(const char *unit)
{
	size_t length = strcspn(unit, "/");
	for (size_t i = 0; i < ARRAY_LEN(multiples); i++) {
		if (strlen(multiples[i].symbol) == length &&
		    memcmp(multiples[i].symbol, unit, length) == 0)
			return &multiples[i];
	}
	return NULL;
}

static const struct multiple *multiple_as_typed(const char *typed, size_t length, enum unit base)
{
	for (size_t i = 0; i < ARRAY_LEN(multiples); i++) {
		if (multiples[i].base == base && strlen(multiples[i].symbol) == length &&
		    strncasecmp(multiples[i].symbol, typed, length) == 0)
			return &multiples[i];
	}
	return NULL;
}

/* For a prefix such as "k" or "Mi", alone or before the unit. */
static double prefix_factor(const char *typed, const char *unit)
{
	bool says_binary = typed[1] == 'i', is_bytes = strcmp(unit, "B") == 0;
	const char *rest = typed + 1 + says_binary;
	rest += text_indent(rest);
	if (*rest && strcasecmp(rest, unit) != 0)
		return 0;
	/* Nobody means thousandths of a byte, and "m" for a million of anything else is unclear. */
	if (typed[0] == 'm' && !is_bytes)
		return strlen(unit) == 1 && strchr("WVA", unit[0]) ? 1e-3 : 0;

	double factor = 1;
	for (const char *prefix = prefixes; *prefix; prefix++) {
		factor *= says_binary || is_bytes ? 1024 : 1000;
		if (strncasecmp(prefix, typed, 1) == 0)
			return factor;
	}
	return 0;
}

double quantity_factor(const char *typed, const char *unit)
{
	char copy[sizeof(struct pretty)];
	format_into(copy, sizeof(copy), "%s", typed + text_indent(typed));
	typed = text_trim(copy);
	if (!typed[0] || strcasecmp(typed, unit) == 0)
		return 1;

	size_t length = strcspn(typed, "/");
	const struct multiple *to = multiple_of_unit(unit);
	const struct multiple *from = to ? multiple_as_typed(typed, length, to->base) : NULL;
	if (from && strcasecmp(typed + length, unit + strlen(to->symbol)) == 0)
		return from->factor / to->factor;
	return prefix_factor(typed, unit);
}

static bool parse_amount(const char *text, const char *unit, bool needs_unit, int64_t *value)
{
	text += text_indent(text);
	char *end;
	double number = strtod(text, &end);
	if (end == text || end != text + strspn(text, "0123456789."))
		return false;

	end += text_indent(end);
	if (needs_unit && !multiple_as_typed(end, strcspn(end, " \t\r\n"), UNIT_NANOSECOND))
		return false;
	double factor = quantity_factor(end, unit), rounded = number * factor + 0.5;
	/* The limit leaves room to add the result to a clock reading. */
	if (factor == 0 || rounded >= 0x1p61)
		return false;
	*value = (int64_t)rounded;
	return true;
}

bool parse_duration(const char *text, int64_t *ns)
{
	return parse_amount(text, "ns", true, ns);
}

bool parse_size(const char *text, int64_t *bytes)
{
	return parse_amount(text, "B", false, bytes);
}

/* The largest multiple in a series that `size` of `own` reaches, or else the smallest. */
static const struct multiple *fitting_multiple(const struct multiple *own, unsigned series,
					       double size)
{
	const struct multiple *best = NULL;
	for (size_t i = 0; i < ARRAY_LEN(multiples) && size > 0; i++) {
		const struct multiple *other = &multiples[i];
		if (other->base == own->base && (other->shown_in & series) &&
		    (!best || size * own->factor >= other->factor))
			best = other;
	}
	return best ? best : own;
}

struct scale quantity_scale(double largest, const char *unit)
{
	struct scale scale = { .divisor = 1 };
	largest = isfinite(largest) ? fabs(largest) : 0;
	const struct multiple *own = multiple_of_unit(unit);
	if (own) {
		const char *per = unit + strlen(own->symbol);
		bool is_binary = (own->shown_in & BINARY) && !per[0];
		const struct multiple *best =
			fitting_multiple(own, is_binary ? BINARY : DECIMAL, largest);
		scale.divisor = best->factor / own->factor;
		format_into(scale.unit, sizeof(scale.unit), "%s%s", best->symbol, per);
		return scale;
	}

	char prefix[2] = "";
	for (const char *next = prefixes;
	     *next && largest >= 1e4 && largest / scale.divisor >= 1000; next++) {
		scale.divisor *= 1000;
		prefix[0] = *next;
	}
	const char *space = prefix[0] && unit[0] && unit[0] != '/' ? " " : "";
	format_into(scale.unit, sizeof(scale.unit), "%s%s%s", prefix, space, unit);
	return scale;
}

static struct pretty pretty_with_unit(double value, const char *unit)
{
	struct pretty result = { "-" };
	double size = fabs(value);
	if (isfinite(value))
		format_into(result.text, sizeof(result.text),
			    size >= 99.95 && size < 1e9 ? "%.0f%s%s" : "%.3g%s%s", value + 0.0,
			    unit[0] ? " " : "", unit);
	return result;
}

struct pretty pretty_number(double value)
{
	return pretty_with_unit(value, "");
}

struct pretty pretty_quantity(double value, const char *unit)
{
	struct scale scale = quantity_scale(value, unit);
	return pretty_with_unit(value / scale.divisor, scale.unit);
}

struct pretty pretty_duration(int64_t ns)
{
	const struct multiple *best =
		fitting_multiple(multiple_of_unit("ns"), DURATION, fabs((double)ns));
	return pretty_with_unit((double)ns / best->factor, best->symbol);
}

struct pretty pretty_size(double bytes)
{
	return pretty_quantity(bytes, "B");
}
