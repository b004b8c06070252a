// libiberty keeps a C++ symbol's tree on the stack, and so refuses a long one unless it is told not
// to. It also has two searches that can take exponential time and print nothing, so that no
// callback could stop them. A symbol that may do either is read by a child process, which shares
// our memory but has a stack and a CPU timer of its own. That costs some tens of microseconds.
#include "symbolize/demangler.h"

#include <errno.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>

#define HAVE_DECL_BASENAME 1 // Or libiberty declares its own.
#include <libiberty/demangle.h>

enum {
	// Up to these, a symbol is harmless.
	SAFE_LENGTH = DEMANGLE_RECURSION_LIMIT / 2,
	SAFE_BACK_REFERENCES = 30, // In a symbol that has a parameter pack.
	SAFE_CONVERSIONS = 8,

	TIME_LIMIT_US = 50000,
	BASE_STACK = 4 << 20, // For the printer, which limits its own depth.
	STACK_PER_BYTE = 1024, // For the tree, and the parser's recursion.
	STACK_PER_PAIR = 64, // Of a template and a reference: the printer has a table of them.
};

struct job {
	const char *symbol;
	int options;
	char *out;
	size_t size, used;
	bool is_in_child, is_too_long, is_done;
	jmp_buf too_long;
};

static void collect(const char *piece, size_t size, void *context)
{
	struct job *job = context;

	job->is_too_long |= size >= job->size - job->used;
	if (job->is_too_long && !job->is_in_child) // The timer ends the child.
		longjmp(job->too_long, 1);
	if (job->is_too_long)
		return;
	memcpy(job->out + job->used, piece, size);
	job->used += size;
	job->out[job->used] = '\0';
}

static size_t count_of(const char *symbol, const char *part)
{
	size_t count = 0;

	for (; (symbol = strstr(symbol, part)); symbol++)
		count++;
	return count;
}

static bool is_harmless(const char *symbol)
{
	bool has_pack = strstr(symbol, "Dp") || strstr(symbol, "sp") || strstr(symbol, "sZ");

	return strlen(symbol) <= SAFE_LENGTH && count_of(symbol, "cv") <= SAFE_CONVERSIONS &&
	       (!has_pack || count_of(symbol, "S") <= SAFE_BACK_REFERENCES);
}

// The timer may end it inside a frame, and AddressSanitizer would leave that frame marked.
__attribute__((no_sanitize_address)) static int run_child(void *context)
{
	struct job *job = context;
	struct itimerval limit = { .it_value.tv_usec = TIME_LIMIT_US };
	sigset_t blocked;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGPROF);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	signal(SIGPROF, SIG_DFL);
	if (setitimer(ITIMER_PROF, &limit, NULL) == 0)
		job->is_done = cplus_demangle_v3_callback(
			job->symbol, job->options | DMGL_NO_RECURSE_LIMIT, collect, job);
	return 0;
}

static bool run_in_child(struct job *job)
{
	size_t references = count_of(job->symbol, "R") + count_of(job->symbol, "O");
	size_t size = BASE_STACK + STACK_PER_BYTE * strlen(job->symbol) +
		      STACK_PER_PAIR * count_of(job->symbol, "I") * references;
	char *stack = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);

	if (stack == MAP_FAILED)
		return false;
	job->is_in_child = true;

	// It sends no SIGCHLD, so that code which waits for other children never sees it.
	pid_t child = clone(run_child, stack + size, CLONE_VM | CLONE_VFORK | CLONE_FILES, job);

	while (child > 0 && waitpid(child, NULL, __WCLONE) < 0 && errno == EINTR)
		continue;
	munmap(stack, size);
	return job->is_done && !job->is_too_long;
}

static bool run(struct job *job)
{
	if (setjmp(job->too_long))
		return false;
	// Rust goes first: its legacy names are valid C++ names too.
	if (rust_demangle_callback(job->symbol, DMGL_NO_OPTS, collect, job))
		return true;
	job->used = 0;
	if (!is_harmless(job->symbol))
		return run_in_child(job);
	return cplus_demangle_v3_callback(job->symbol, job->options, collect, job);
}

bool demangler_run(const char *symbol, bool with_parameters, char *out, size_t size)
{
	struct job job = {
		.symbol = symbol,
		.options = DMGL_ANSI | (with_parameters ? DMGL_PARAMS | DMGL_RET_DROP : 0),
		.out = out,
		.size = size,
	};

	*out = '\0';
	return run(&job);
}
