#include "os/host.h"

#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/version.h"

enum {
	FIRST_CPU_SIZE = 1024, // The kernel is slow to describe every CPU.
};

// The length of a field's value in /proc/cpuinfo, or 0.
static int find_field(const char *text, const char *name, const char **value)
{
	const char *line = strstr(text, name);

	*value = line ? line + strcspn(line, ":") : "";
	*value += strspn(*value, ": ");
	return strcspn(*value, "\n");
}

void host_describe(struct host *out)
{
	AUTO(free) char *text = file_read_text("/proc/cpuinfo", FIRST_CPU_SIZE);
	const char *model, *maker, *part;

	*out = (struct host){ .cpu_count = sysconf(_SC_NPROCESSORS_ONLN) };
	uname(&out->names);

	int model_length = find_field(text, "\nmodel name", &model);
	int maker_length = find_field(text, "\nCPU implementer", &maker);
	int part_length = find_field(text, "\nCPU part", &part);

	if (part_length)
		snprintf(out->cpu_model, sizeof(out->cpu_model), "implementer %.*s part %.*s",
			 maker_length, maker, part_length, part);
	else
		snprintf(out->cpu_model, sizeof(out->cpu_model), "%.*s", model_length, model);
}

struct trace_run host_begin_run(const struct host *host)
{
	struct trace_run run = {
		.start = clock_ns(CLOCK_MONOTONIC),
		.wall_start = clock_ns(CLOCK_REALTIME),
		.host = host->names.nodename,
		.architecture = host->names.machine,
		.cpu_model = host->cpu_model,
		.kernel = host->names.release,
		.cpu_count = host->cpu_count,
		.recorder = "hwprof " HWPROF_VERSION,
	};

	if (getentropy(&run.id, sizeof(run.id)))
		run.id = run.wall_start;
	return run;
}
