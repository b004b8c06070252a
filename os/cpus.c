#include "os/cpus.h"

#include <sched.h>

#include "base/file.h"
#include "base/ranges.h"
#include "os/sysfs.h"

struct error *cpus_parse(const char *text, cpu_list *out)
{
	SCOPED(vector_free) range_list ranges = { 0 };
	AUTO(error_free) struct error *malformed = ranges_parse(&ranges, text);
	bool members[MAX_CPUS] = { 0 }, is_valid = !malformed;

	vector_each (range, &ranges) {
		is_valid &= range->last < MAX_CPUS;
		for (uint32_t cpu = range->first; is_valid && cpu <= range->last; cpu++)
			members[cpu] = true;
	}
	if (!is_valid)
		return error_usage("'%s' is not a list of CPUs such as 0-3,8", text);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (members[cpu])
			vector_push(out, cpu);
	}
	return NULL;
}

char *cpus_spell(const cpu_list *cpus)
{
	char *text = mem_strdup("");

	for (size_t first = 0, last = 0; first < cpus->count; first = ++last) {
		AUTO(free) char *before = text;
		const char *comma = first ? "," : "";
		const int *ids = cpus->items;

		while (last + 1 < cpus->count && ids[last + 1] == ids[last] + 1)
			last++;
		if (last == first)
			text = mem_printf("%s%s%d", before, comma, ids[first]);
		else
			text = mem_printf("%s%s%d-%d", before, comma, ids[first], ids[last]);
	}
	return text;
}

struct error *cpus_online(cpu_list *out)
{
	AUTO(free) char *path = sysfs_path("devices/system/cpu/online");
	AUTO(free) char *line = file_read_line(path);

	return line ? cpus_parse(line, out) : error_new("cannot read %s; mount /sys", path);
}

void cpus_own(cpu_list *out)
{
	cpu_set_t sets[MAX_CPUS / CPU_SETSIZE];

	if (sched_getaffinity(0, sizeof(sets), sets))
		return;
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (CPU_ISSET_S(cpu, sizeof(sets), sets))
			vector_push(out, cpu);
	}
}

bool cpus_allow(const cpu_list *cpus, int cpu)
{
	vector_each (member, cpus) {
		if (*member == cpu)
			return true;
	}
	return !cpus->count;
}
