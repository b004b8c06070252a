#include "tests/support/needs.h"

#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/mempolicy.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/support/harness.h"

void need_root(void)
{
	skip_if(geteuid() != 0, "root");
}

void need_root_and_paranoid(int level)
{
	need_root();
	skip_if(atoi(try_shell("cat /proc/sys/kernel/perf_event_paranoid").out) != level,
		until_test_ends(mem_printf("perf_event_paranoid at %d", level)));
}

void need_two_cpus(void)
{
	skip_unless("taskset -c 0 true && taskset -c 1 true", "CPUs 0 and 1");
}

void need_real_time_priority(void)
{
	skip_unless("chrt --fifo 1 true", "real-time priority");
}

// Takes what a system call returned, and closes it.
static bool was_opened(long fd)
{
	return fd >= 0 && close(fd) == 0;
}

// The default event is cpu-clock, or cycles if the type is PERF_TYPE_HARDWARE.
static bool can_sample(struct perf_event_attr attr, pid_t pid, int cpu)
{
	attr.size = sizeof(attr);
	attr.sample_period = 1000000;
	attr.disabled = true;
	return was_opened(syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0));
}

void need_perf_events(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE, .exclude_kernel = true };

	skip_if(!can_sample(attr, 0, -1), "perf_event_open");
}

void need_kernel_samples(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE };

	skip_if(!can_sample(attr, 0, -1), "kernel samples");
	skip_unless("grep -qv '^0* ' /proc/kallsyms", "addresses in /proc/kallsyms");
}

void need_system_wide_events(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE };

	skip_if(!can_sample(attr, -1, 0), "the right to measure a whole CPU");
}

bool has_pmu(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_HARDWARE, .exclude_kernel = true };

	return can_sample(attr, 0, -1);
}

bool has_inherited_group_reads(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID,
					.read_format = PERF_FORMAT_GROUP,
					.inherit = true,
					.exclude_kernel = true };

	return can_sample(attr, 0, -1);
}

static void need_bpf(enum bpf_prog_type type)
{
	static const struct bpf_insn return_zero[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						       { .code = BPF_JMP | BPF_EXIT } };
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = type;
	attr.insns = (uintptr_t)return_zero;
	attr.insn_cnt = ARRAY_SIZE(return_zero);
	attr.license = (uintptr_t) "Dual MIT/GPL";
	skip_if(!was_opened(syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr))),
		"the right to load a BPF program");
	need_program("clang"); // Which builds hwprof's.
}

void need_bpf_snprintf(void)
{
	need_bpf(BPF_PROG_TYPE_RAW_TRACEPOINT);
	skip_unless("grep -qw bpf_sys_bpf /proc/kallsyms", "loader programs (Linux 5.14)");
}

void need_bpf_on_samples(void)
{
	need_kernel_samples();
	need_bpf(BPF_PROG_TYPE_PERF_EVENT);
	skip_unless("grep -qw bpf_loop /proc/kallsyms", "bpf_loop (Linux 5.17)");
	skip_unless("[ -e /sys/kernel/btf/vmlinux ]", "the kernel's BTF");
}

void need_mbind(void)
{
	// An empty range changes nothing.
	skip_if(syscall(SYS_mbind, NULL, 0UL, MPOL_DEFAULT, NULL, 0UL, 0) != 0, "mbind");
}

static bool can_trace_a_child(void)
{
	char byte = 0;
	struct iovec same_address = { &byte, 1 };
	pid_t child = fork();

	if (!child)
		_exit(pause());
	assert_true(child > 0);
	bool is_allowed = ptrace(PTRACE_SEIZE, child, 0, 0) == 0 &&
			  process_vm_readv(child, &same_address, 1, &same_address, 1, 0) == 1 &&
			  process_vm_writev(child, &same_address, 1, &same_address, 1, 0) == 1;

	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return is_allowed;
}

static volatile sig_atomic_t timer_signals;

static void count_timer_signal(int number __attribute__((unused)))
{
	timer_signals++;
}

// With CONFIG_POSIX_CPU_TIMERS_TASK_WORK, a timer's signal waits for the end of a system call.
// Without it, the signal cuts a long read short. Leaves the timer running, so it is for a child.
static bool reads_are_whole_under_a_timer(void)
{
	static char buffer[1 << 20];
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF };
	struct itimerspec every_tick = { .it_value.tv_nsec = 1, .it_interval.tv_nsec = 100000 };
	int fd = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
	timer_t timer;

	signal(SIGPROF, count_timer_signal);
	if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) ||
	    timer_settime(timer, 0, &every_tick, NULL))
		return false;
	while (timer_signals < 4) {
		if (read(fd, buffer, sizeof(buffer)) != sizeof(buffer))
			return false;
	}
	return true;
}

static bool holds_in_a_child(bool (*condition)(void))
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(!condition());
	assert_int_equal(waitpid(child, &status, 0), child);
	return status == 0;
}

void need_ptrace(void)
{
	skip_if(!can_trace_a_child(), "ptrace, and access to a child's memory");
	skip_if(!getauxval(AT_SYSINFO_EHDR), "a vDSO");
	skip_unless("cat /proc/self/schedstat /proc/self/syscall",
		    "schedstat and syscall in /proc");
	skip_if(!holds_in_a_child(reads_are_whole_under_a_timer),
		"CPU timers that do not interrupt system calls");
}

void need_attaching(void)
{
	need_ptrace();
	skip_unless(
		"test $(id -u) = 0 || test $(cat /proc/sys/kernel/yama/ptrace_scope || echo 0) = 0",
		"Yama to allow attaching");
}
