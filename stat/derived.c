#include "stat/derived.h"

#include <math.h>

#include "base/clock.h"
#include "events/generic.h"

static const struct ratio {
	const char *part, *whole, *unit;
	bool is_percentage;
} ratios[] = {
	{ "instructions", "cycles", "insn per cycle", false },
	{ "branch-misses", "branches", "of all branches", true },
	{ "cache-misses", "cache-references", "of all cache refs", true },
	{ "stalled-cycles-frontend", "cycles", "frontend cycles idle", true },
	{ "stalled-cycles-backend", "cycles", "backend cycles idle", true },
	{ "L1-dcache-load-misses", "L1-dcache-loads", "of all L1-dcache accesses", true },
	{ "L1-icache-load-misses", "L1-icache-loads", "of all L1-icache accesses", true },
	{ "LLC-load-misses", "LLC-loads", "of all LL-cache accesses", true },
	{ "dTLB-load-misses", "dTLB-loads", "of all dTLB cache accesses", true },
	{ "iTLB-load-misses", "iTLB-loads", "of all iTLB cache accesses", true },
};

// On a hybrid CPU, the upper half of a generic event's config says which kind of core it is for.
static uint32_t core_kind(const struct perf_event_attr *attr)
{
	return attr->config >> 32;
}

static bool is_generic(const struct perf_event_attr *attr, const char *name)
{
	struct perf_event_attr wanted = { 0 };

	return generic_find(name, &wanted) && attr->type == wanted.type &&
	       (uint32_t)attr->config == wanted.config;
}

static bool have_same_scope(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
	return a->exclude_user == b->exclude_user && a->exclude_kernel == b->exclude_kernel &&
	       a->exclude_host == b->exclude_host && core_kind(a) == core_kind(b);
}

static struct derived derive_ratio(const event_list *events, const double *values, size_t index,
				   const struct ratio *ratio)
{
	for (size_t i = 0; i < events->count; i++) {
		const struct perf_event_attr *attr = &events->items[i].attr;

		if (is_generic(attr, ratio->whole) && values[i] > 0 &&
		    have_same_scope(attr, &events->items[index].attr))
			return (struct derived){ values[index] / values[i] *
							 (ratio->is_percentage ? 100 : 1),
						 ratio->unit, 2, ratio->is_percentage };
	}
	return (struct derived){ 0 };
}

static double cpu_time(const event_list *events, const double *values)
{
	for (size_t i = 0; i < events->count; i++) {
		if (event_counts_nanoseconds(&events->items[i].attr) && values[i] > 0)
			return values[i];
	}
	return 0;
}

static struct derived rate_of(double per_second)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	size_t step = 0;

	for (; per_second >= 1000 && step + 1 < ARRAY_SIZE(units); step++)
		per_second /= 1000;
	return (struct derived){ per_second, units[step], 3, false };
}

struct derived derive(const event_list *events, const double *values, size_t index, double elapsed)
{
	const struct event *event = &events->items[index];
	double value = values[index];

	if (isnan(value) || event->is_level || event->is_system_wide || event->unit)
		return (struct derived){ 0 };
	if (event_counts_nanoseconds(&event->attr) && elapsed > 0)
		return (struct derived){ value / elapsed, "CPUs utilized", 3, false };
	for (size_t i = 0; i < ARRAY_SIZE(ratios); i++) {
		if (is_generic(&event->attr, ratios[i].part))
			return derive_ratio(events, values, index, &ratios[i]);
	}

	double time = cpu_time(events, values);

	if (!time)
		return (struct derived){ 0 };
	// The CPU time is that of both kinds of core, so it gives neither's frequency.
	if (is_generic(&event->attr, "cycles") && !core_kind(&event->attr))
		return (struct derived){ value / time, "GHz", 3, false };
	return rate_of(value / time * NS_PER_SECOND);
}
