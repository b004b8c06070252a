#include "events/open.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

// Takes the attributes by value, as the kernel may write to them.
static int open_with_flags(struct perf_event_attr attr, pid_t pid, int cpu, int group,
			   unsigned long flags)
{
	flags |= PERF_FLAG_FD_CLOEXEC;

	int fd = syscall(SYS_perf_event_open, &attr, pid, cpu, group, flags);

	if (fd >= 0 || errno != EOPNOTSUPP || attr.exclude_guest || attr.exclude_host)
		return fd;
	// Apple's PMU cannot count in guests, and wants to be told not to.
	attr.exclude_guest = true;
	fd = syscall(SYS_perf_event_open, &attr, pid, cpu, group, flags);
	if (fd < 0 && errno == EINVAL)
		errno = EOPNOTSUPP;
	return fd;
}

int event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group)
{
	return open_with_flags(*attr, pid, cpu, group, 0);
}

int event_open_in_cgroup(const struct perf_event_attr *attr, int cgroup, int cpu, int group)
{
	return open_with_flags(*attr, cgroup, cpu, group, PERF_FLAG_PID_CGROUP);
}

static int probe(struct perf_event_attr attr, pid_t pid, int cpu)
{
	attr.disabled = true;
	SCOPED(fd_close) int fd = event_open(&attr, pid, cpu, -1);

	return fd < 0 ? errno : 0;
}

int event_probe(const struct perf_event_attr *attr)
{
	return probe(*attr, 0, -1);
}

int event_probe_on_cpu(const struct perf_event_attr *attr, int cpu)
{
	return probe(*attr, -1, cpu);
}

long kernel_setting(const char *name, long otherwise)
{
	AUTO(free) char *path = mem_printf("/proc/sys/kernel/%s", name);

	return file_read_number(path, otherwise);
}

// Detects a seccomp filter with a call whose flags are invalid: the kernel itself answers EINVAL.
static bool is_filtered(void)
{
	return prctl(PR_GET_SECCOMP) > 0 &&
	       syscall(SYS_perf_event_open, NULL, 0, -1, -1, -1UL) < 0 && errno != EINVAL;
}

static struct error *explain_denial(int code, const struct perf_event_attr *attr, pid_t task)
{
	long paranoid = kernel_setting("perf_event_paranoid", 0);
	long needed = attr->exclude_kernel ? 2 : 1;

	if (task < 0)
		needed = 0;
	// A tracepoint's fields can show what other users do.
	if (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_RAW &&
	    (task < 0 || code == EPERM))
		needed = -1;
	if (code == EACCES && task > 0 && event_probe(attr) == 0)
		return error_new("task %d is another user's, or has made itself undumpable; run as "
				 "that user, or with sudo",
				 task);
	if (geteuid() && paranoid > needed && !is_filtered())
		return error_new("kernel.perf_event_paranoid is %ld; use sudo, or allow it with "
				 "`sudo sysctl kernel.perf_event_paranoid=%ld`",
				 paranoid, needed);
	if (is_filtered())
		return error_new("a seccomp filter forbids perf_event_open; in Docker, add "
				 "`--cap-add PERFMON`");
	if (code == ENOSYS)
		return error_new("this kernel was built without perf events");
	return error_advise(error_system(code, "perf_event_open"),
			    "it takes CAP_PERFMON (in Docker, `--cap-add PERFMON`), and no SELinux "
			    "or AppArmor denial");
}

bool event_is_denied(int code)
{
	return code == EACCES || code == EPERM || code == ENOSYS;
}

static struct error *explain(int code, const struct perf_event_attr *attr, pid_t task)
{
	if (event_is_denied(code))
		return explain_denial(code, attr, task);
	switch (code) {
	case ENOENT:
	case ENODEV:
		return error_new(
			"this machine has no such counter, as is usual in a virtual machine; "
			"use a software event such as cpu-clock");
	case EOPNOTSUPP:
		return error_new("this machine cannot sample it in that way; use cpu-clock");
	case ENOSPC:
		return error_new("the CPU has no more room for such events, as after four "
				 "breakpoints; choose fewer");
	case EMFILE:
		return error_new("it takes a descriptor for each thread, CPU and event, which is "
				 "more than the hard limit allows; raise `ulimit -Hn`, or choose "
				 "fewer with -t or -C, or use -a");
	case EINVAL:
		if (attr->type == PERF_TYPE_BREAKPOINT)
			return error_new("its address must be a multiple of its length, and x86 "
					 "cannot watch reads alone; use w or rw");
		return error_new("the kernel calls it invalid: its PMU may be unable to sample, to "
				 "keep to one task or one privilege level, or to fit its group");
	default:
		return error_system(code, "perf_event_open");
	}
}

struct error *event_refusal(int code, const char *name, const struct perf_event_attr *attr,
			    pid_t task)
{
	struct error *err = error_wrap(explain(code, attr, task), "cannot open %s", name);

	err->code = code;
	return err;
}
