#include "os/lockable.h"

#include <linux/capability.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

uint64_t lockable_by_process(void)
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

	return lockable_share(per_cpu * cpu_count, lockable_by_process(), recorders);
}
