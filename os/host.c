#include "os/host.h"

#include <linux/capability.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/version.h"
#include "os/cpuinfo.h"
#include "os/cpus.h"

enum {
	LARGE_RING = 64 << 20,
};

static uint64_t own_locking_limit(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
	struct rlimit limit = { 0 };

	syscall(SYS_capget, &header, sets);
	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (sets[0].effective & 1U << CAP_IPC_LOCK ||
	    file_read_number("/proc/sys/kernel/perf_event_paranoid", 0) < 0)
		return UINT64_MAX;
	return limit.rlim_cur;
}

uint64_t lockable_share(uint64_t of_user, uint64_t of_process, size_t recorders)
{
	if (recorders > 1 || of_process > UINT64_MAX - of_user)
		return MAX(of_user / recorders, of_process);
	return of_user + of_process;
}

uint64_t host_lockable_memory(size_t cpu_count, size_t recorders)
{
	uint64_t per_cpu = file_read_number("/proc/sys/kernel/perf_event_mlock_kb", 0) * 1024;

	return lockable_share(per_cpu * cpu_count, own_locking_limit(), recorders);
}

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
		(own_locking_limit() / LARGE_RING > out->cpu_count ? 0 : RIGHTS_LIMITED_LOCKING);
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
