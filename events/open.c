#include "events/open.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

int event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group)
{
	struct perf_event_attr writable = *attr; // The kernel may correct its size.

	return syscall(SYS_perf_event_open, &writable, pid, cpu, group, PERF_FLAG_FD_CLOEXEC);
}

int event_probe(const struct perf_event_attr *attr)
{
	struct perf_event_attr disabled = *attr;

	disabled.disabled = true;
	SCOPED(fd_close) int fd = event_open(&disabled, 0, -1, -1);

	return fd < 0 ? errno : 0;
}

long kernel_setting(const char *name, long otherwise)
{
	AUTO(free) char *path = mem_printf("/proc/sys/kernel/%s", name);

	return file_read_number(path, otherwise);
}

static struct error *explain_denial(int code, const struct perf_event_attr *attr)
{
	long paranoid = kernel_setting("perf_event_paranoid", 0);
	long needed = attr->exclude_kernel ? 2 : 1;

	if (code == EACCES && paranoid > needed)
		return error_new("kernel.perf_event_paranoid is %ld; allow it with `sudo sysctl "
				 "kernel.perf_event_paranoid=%ld`",
				 paranoid, needed);
	if (prctl(PR_GET_SECCOMP) > 0)
		return error_new("a seccomp filter forbids perf_event_open; in Docker, add "
				 "`--cap-add PERFMON`");
	if (code == ENOSYS)
		return error_new("this kernel was built without perf events");
	return error_advise(error_system(code, "perf_event_open"),
			    "run as root, and look for an SELinux or AppArmor denial");
}

static struct error *explain(int code, const struct perf_event_attr *attr)
{
	switch (code) {
	case EACCES:
	case EPERM:
	case ENOSYS:
		return explain_denial(code, attr);
	case ENOENT:
	case ENODEV:
		return error_new(
			"this machine has no such counter, as is usual in a virtual machine; "
			"use a software event such as cpu-clock");
	case EOPNOTSUPP:
		return error_new("this machine cannot sample it in that way; use cpu-clock");
	case EMFILE:
		return error_new("too many open files; raise the limit with `ulimit -n`");
	default:
		return error_system(code, "perf_event_open");
	}
}

struct error *event_refusal(int code, const char *name, const struct perf_event_attr *attr)
{
	struct error *err = error_wrap(explain(code, attr), "cannot open %s", name);

	err->code = code;
	return err;
}

void raise_descriptor_limit(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}
