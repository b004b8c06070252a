#include "os/cpuinfo.h"

#include <string.h>

#include "os/sysfs.h"

enum {
	FIRST_CPU_SIZE = 1024, // Read only this much: the whole file is slow to produce.
};

static char *text_field(const char *text, const char *name)
{
	const char *line = strstr(text, name);
	const char *value = line ? line + strcspn(line, ":") : "";

	value += strspn(value, ": ");
	return mem_copy(value, strcspn(value, "\n"));
}

static long number_field(const char *text, const char *name)
{
	AUTO(free) char *value = text_field(text, name);

	return strtol(value, NULL, 10);
}

static char *model_of(const char *text)
{
	AUTO(free) char *maker = text_field(text, "\nCPU implementer");
	AUTO(free) char *part = text_field(text, "\nCPU part");

	return *part ? mem_printf("implementer %s part %s", maker, part)
		     : text_field(text, "\nmodel name");
}

struct cpuinfo cpuinfo_load(void)
{
	AUTO(free) char *path = sysroot_path("/proc/cpuinfo");
	AUTO(free) char *text = file_read_text(path, FIRST_CPU_SIZE);

	return (struct cpuinfo){
		.model = model_of(text),
		.vendor = text_field(text, "\nvendor_id"),
		.family = number_field(text, "\ncpu family"),
		.stepping = number_field(text, "\nstepping"),
		.mhz = number_field(text, "\ncpu MHz"),
	};
}

void cpuinfo_deinit(struct cpuinfo *info)
{
	free(info->model);
	free(info->vendor);
}
