#include "events/cpus.h"

#include <ctype.h>

#include "base/file.h"
#include "events/sysfs.h"

enum {
	MAX_CPUS = 1 << 14
};

static bool parse_cpu(const char **text, unsigned long *out)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	*out = strtoul(*text, &end, 10);
	*text = end;
	return *out < MAX_CPUS;
}

static bool parse_ranges(const char *text, bool *members)
{
	do {
		unsigned long first, last;

		if (!parse_cpu(&text, &first))
			return false;
		last = first;
		if (*text == '-' && (text++, !parse_cpu(&text, &last) || last < first))
			return false;
		while (first <= last)
			members[first++] = true;
	} while (*text++ == ',');
	return !text[-1];
}

struct error *cpus_parse(const char *text, cpu_list *out)
{
	bool members[MAX_CPUS] = { 0 };

	if (!parse_ranges(text, members))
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

bool cpus_allow(const cpu_list *cpus, int cpu)
{
	vector_each (member, cpus) {
		if (*member == cpu)
			return true;
	}
	return !cpus->count;
}
