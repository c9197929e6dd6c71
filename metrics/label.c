#include "metrics/label.h"

#include <math.h>

#include "base/clock.h"
#include "base/util.h"

struct process_label process_label(const char *name, int32_t pid)
{
	struct process_label label;
	if (name && pid > 0)
		format_into(label.text, sizeof(label.text), "%.128s (%d)", name, (int)pid);
	else if (name)
		format_into(label.text, sizeof(label.text), "%.128s", name);
	else if (pid < 0)
		format_into(label.text, sizeof(label.text), "uid %lld", -(long long)pid);
	else
		format_into(label.text, sizeof(label.text), "pid %d", (int)pid);
	return label;
}

struct pretty pretty_moment(int64_t offset_ns, int64_t trace_duration_ns)
{
	int decimals = trace_duration_ns < 3 * NS_PER_S ? 3 : trace_duration_ns < 120 * NS_PER_S;
	int64_t step_ns = decimals == 3 ? NS_PER_MS : decimals ? NS_PER_S / 10 : NS_PER_S;
	int64_t rounded_ns = (MAX(offset_ns, 0) + step_ns / 2) / step_ns * step_ns;
	long long minutes = rounded_ns / (60 * NS_PER_S);
	double seconds = (double)(rounded_ns % (60 * NS_PER_S)) / 1e9;
	int width = decimals ? decimals + 3 : 2;

	struct pretty result;
	if (minutes < 60)
		format_into(result.text, sizeof(result.text), "%lld:%0*.*f", minutes, width,
			    decimals, seconds);
	else
		format_into(result.text, sizeof(result.text), "%lld:%02lld:%0*.*f", minutes / 60,
			    minutes % 60, width, decimals, seconds);
	return result;
}

double round_step(double least)
{
	static const double steps[] = { 1, 2, 2.5, 5, 10 };
	double power = pow(10, floor(log10(least)));
	size_t i = 0;
	while (i + 1 < ARRAY_LEN(steps) && steps[i] * power < least)
		i++;
	return steps[i] * power;
}
