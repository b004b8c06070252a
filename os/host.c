#include "os/host.h"

#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/version.h"
#include "os/cpuinfo.h"
#include "os/cpus.h"
#include "os/lockable.h"

enum {
	LARGE_RING = 64 << 20,
};

void host_describe(struct host *out)
{
	SCOPED(cpuinfo_deinit) struct cpuinfo cpu = cpuinfo_load();
	SCOPED(vector_free) cpu_list usable = { 0 };

	*out = (struct host){ .cpu_count = sysconf(_SC_NPROCESSORS_ONLN) };
	snprintf(out->cpu_model, sizeof(out->cpu_model), "%s", cpu.model);
	cpus_own(&usable);
	out->usable_cpus = usable.count;
	uname(&out->names);
	out->rights =
		(geteuid() ? 0 : RIGHTS_ROOT) |
		(lockable_by_process() / LARGE_RING > out->cpu_count ? 0 : RIGHTS_LIMITED_LOCKING);
	out->max_frequency = file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", 0);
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
		.rights = host->rights,
		.max_frequency = host->max_frequency,
		.usable_cpus = host->usable_cpus,
	};

	if (getentropy(&run.id, sizeof(run.id)))
		run.id = run.wall_start;
	return run;
}
