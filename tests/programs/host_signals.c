// Uses signals, timers, stacks and waits in ways that a preloaded sampler could disturb.
// Usage: host_signals SCENARIO
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

#include "burn.h"
#include "scenario.h"

static FRAME void work(void)
{
	BURN(100);
}

// SIGCHLD is ignored by default, but wakes a thread that is traced.
static void outlive_children(void)
{
	static char bytes[1 << 20];
	struct timespec start, end;
	int ends[2];

	CHECK(pipe(ends) == 0);
	for (int i = 1; i <= 20; i++) {
		if (fork())
			continue;
		usleep(i * 50000);
		while (i == 4 && close(ends[1]) <= 0 && read(ends[0], bytes, sizeof(bytes)) > 0)
			continue;
		_exit(0);
	}
	CHECK(write(ends[1], bytes, sizeof(bytes)) == sizeof(bytes));
	close(ends[1]);
	clock_gettime(CLOCK_MONOTONIC, &start);
	CHECK(epoll_wait(epoll_create1(0), &(struct epoll_event){ 0 }, 1, 100) == 0);
	clock_gettime(CLOCK_MONOTONIC, &end);
	CHECK(waitpid(-1, NULL, WNOHANG) > 0);
	CHECK((end.tv_sec - start.tv_sec) * 1000 + (end.tv_nsec - start.tv_nsec) / 1000000 < 600);
}

static volatile sig_atomic_t received;

static void count(int number)
{
	(void)number;
	received++;
}

// Many ticks fall within sigsuspend.
static void suspend_often(void)
{
	sigset_t none, awaited;

	sigemptyset(&none);
	sigemptyset(&awaited);
	sigaddset(&awaited, SIGUSR1);
	sigprocmask(SIG_BLOCK, &awaited, NULL);
	signal(SIGUSR1, count);
	FOR_MS(300)
	{
		received = 0;
		kill(getpid(), SIGUSR1);
		sigsuspend(&none);
		CHECK(received == 1);
	}
}

// With a page below it that ends the program if it is touched.
static char *guarded_stack(size_t size)
{
	size_t page = getpagesize();
	char *memory =
		mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(mprotect(memory, page, PROT_NONE) == 0);
	return memory + page;
}

static stack_t alternate;

static void fill_alternate_stack(int number)
{
	stack_t current;

	sigaltstack(NULL, &current);
	received = number && current.ss_flags == SS_ONSTACK &&
		   (size_t)((char *)&current - (char *)alternate.ss_sp) < alternate.ss_size;
	KEEP(__builtin_alloca((char *)&current - (char *)alternate.ss_sp - 1024));
	work();
	NO_TAIL();
}

static void set_alternate_stack(size_t size)
{
	stack_t current;

	alternate = (stack_t){ .ss_sp = guarded_stack(size), .ss_size = size };
	CHECK(sigaltstack(&alternate, NULL) == 0 && sigaltstack(NULL, &current) == 0);
	CHECK(current.ss_sp == alternate.ss_sp && current.ss_size == size && !current.ss_flags);
}

static void use_small_stacks(void)
{
	static ucontext_t caller, coroutine;
	struct sigaction action = { .sa_handler = fill_alternate_stack, .sa_flags = SA_ONSTACK };
	stack_t current;

	CHECK(sigaltstack(NULL, &current) == 0 && current.ss_flags == SS_DISABLE && !current.ss_sp);
	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){ .ss_sp = guarded_stack(512), .ss_size = 512 };
	coroutine.uc_link = &caller;
	makecontext(&coroutine, work, 0);
	swapcontext(&caller, &coroutine);

#ifdef __x86_64__
	set_alternate_stack(2048); // The kernel accepts it, though a signal may not fit.
	work();
#endif
	sigaction(SIGUSR1, &action, NULL);
	set_alternate_stack(24 << 10);
	raise(SIGUSR1);
	CHECK(received);
	CHECK(sigaction(SIGUSR1, NULL, &action) == 0 && !action.sa_mask.__val[0]);
}

static sem_t started;

static void *sleep_forever(void *unused)
{
	sem_post(&started);
	while (pause())
		continue;
	return unused;
}

static void *suspend_forever(void *unused)
{
	sem_post(&started);
	while (sigsuspend(&(sigset_t){ 0 }))
		continue;
	return unused;
}

static void notice(union sigval value)
{
	(void)value;
	sem_post(&started);
}

static FRAME int c11_thread(void *unused)
{
	work();
	return unused ? 0 : 7;
}

// glibc takes its two signals when it first starts a thread, and first cancels one.
static void use_libc_signals(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD, .sigev_notify_function = notice };
	pthread_t thread, waiter;
	timer_t timer;
	thrd_t other;
	void *result;
	int status;

	sem_init(&started, 0, 0);
	CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
	timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1 }, NULL);
	sem_wait(&started);
	work();
	CHECK(pthread_create(&thread, NULL, sleep_forever, NULL) == 0 && sem_wait(&started) == 0);
	CHECK(pthread_create(&waiter, NULL, suspend_forever, NULL) == 0 && sem_wait(&started) == 0);
	usleep(20000);
	alarm(20);
	CHECK(setgid(getgid()) == 0); // It waits for every thread to handle a signal.
	CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
	CHECK(result == PTHREAD_CANCELED);
	CHECK(thrd_create(&other, c11_thread, NULL) == thrd_success);
	CHECK(thrd_join(other, &status) == thrd_success && status == 7);
}

static void work_and_notice(union sigval value)
{
	work();
	notice(value);
}

static void work_in_libc_thread(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD,
				  .sigev_notify_function = work_and_notice };
	timer_t timer;

	sem_init(&started, 0, 0);
	CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
	timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1 }, NULL);
	sem_wait(&started);
}

// Run it with a limit of 100 queued signals.
static void make_threads_and_timers(void)
{
	pthread_t thread;
	timer_t timer;

	sem_init(&started, 0, 0);
	for (int i = 0; i < 120; i++)
		CHECK(pthread_create(&thread, NULL, sleep_forever, NULL) == 0 &&
		      sem_wait(&started) == 0);
	for (int i = 0; i < 50; i++)
		CHECK(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0);
}

static void *keep_working(void *unused)
{
	for (sem_post(&started);;)
		SPIN(1000);
	return unused;
}

#define ALLOW(name)                                            \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static void forbid_system_calls(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		ALLOW(clock_gettime),
		ALLOW(exit_group),
		ALLOW(rt_sigreturn),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	pthread_t thread;

	sem_init(&started, 0, 0);
	CHECK(pthread_create(&thread, NULL, keep_working, NULL) == 0 && sem_wait(&started) == 0);
	work();
	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
		      &(struct sock_fprog){ sizeof(filter) / sizeof(*filter), filter }) == 0);
	work();
}

static void keep_errno_and_descriptors(void)
{
	pthread_t thread;

	closefrom(3);
	sem_init(&started, 0, 0);
	CHECK(pthread_create(&thread, NULL, keep_working, NULL) == 0 && sem_wait(&started) == 0);
	errno = EDOM;
	FOR_MS(200) CHECK(dup(2) == 3 && close(3) == 0 && errno == EDOM);
}

static void *end_at_once(void *unused)
{
	return unused;
}

static void start_threads_then_work(void)
{
	pthread_t thread;

	for (int i = 0; i < 4200; i++)
		CHECK(!pthread_create(&thread, NULL, end_at_once, NULL) &&
		      !pthread_join(thread, NULL));
	work();
}

static void lock_memory(void)
{
	CHECK(mlockall(MCL_CURRENT) == 0);
	work();
}

static void trace_children(void)
{
	int status;

	if (!fork()) {
		BURN(80); // Long enough to get a perf clock, where there are any.
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		BURN(50);
		_exit(0);
	}
	CHECK(wait(&status) > 0 && status == 0);
	if (!vfork())
		_exit((int)ptrace(PTRACE_TRACEME, 0, 0, 0)); // NOLINT(clang-analyzer-unix.Vfork)
	CHECK(wait(&status) > 0 && status == 0);
	work();
}

static FRAME void descend(int megabytes) // NOLINT(misc-no-recursion)
{
	char frame[1 << 20];

	memset(frame, 1, sizeof(frame));
	KEEP(frame);
	if (megabytes > 1)
		descend(megabytes - 1);
	else
		BURN(600);
	NO_TAIL();
}

static void work_deep_then_shallow(void)
{
	descend(6);
	BURN(300);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "children", outlive_children },
		{ "suspend", suspend_often },
		{ "stacks", use_small_stacks },
		{ "libc-signals", use_libc_signals },
		{ "libc-thread", work_in_libc_thread },
		{ "timers", make_threads_and_timers },
		{ "seccomp", forbid_system_calls },
		{ "descriptors", keep_errno_and_descriptors },
		{ "threads", start_threads_then_work },
		{ "lock", lock_memory },
		{ "debugger", trace_children },
		{ "deep", work_deep_then_shallow },
		{ 0 },
	};

	return play_scenario(scenarios, argv[argc > 1]);
}
