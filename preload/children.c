// The ways of making a process that do not run the handlers of pthread_atfork.
#include <sched.h>
#include <stdarg.h>
#include <unistd.h>

#include "preload/process.h"
#include "preload/signal_stack.h"
#include "preload/thread.h"

EXPORTED pid_t _Fork(void) // NOLINT(bugprone-reserved-identifier)
{
	pid_t pid = NEXT(_Fork)();

	if (pid == 0)
		process_after_fork();
	return pid;
}

// For a child that shares its parent's memory, and its thread-local variables too.
static void start_sharing_child(struct thread_memory *memory, pid_t parent_tid)
{
	process_init(&memory->child_process, &library.process);
	thread_start(&memory->child, &memory->child_process, library.process.outer_pid, parent_tid);
}

// Called from the assembly below, with the result of the system call.
__attribute__((used)) static pid_t after_vfork(long result)
{
	struct thread_memory *memory = own_memory;

	if (result > 0 && memory)
		memory->is_child_unsampled = false;
	if (result == 0 && memory && library_is_active()) {
		memory->child.stack_bottom = memory->thread.stack_bottom;
		memory->child.stack_top = memory->thread.stack_top;
		start_sharing_child(memory, memory->thread.tid);
	}
	return (pid_t)libc_result(result);
}

// The child runs on its parent's stack, so the return address has to wait in a register.
#ifdef __x86_64__
#define VFORK_BODY                                                        \
	"pop %rdi; .cfi_adjust_cfa_offset -8; .cfi_register %rip, %rdi\n" \
	"mov $58, %eax; syscall\n"                                        \
	"push %rdi; .cfi_adjust_cfa_offset 8; .cfi_offset %rip, -8\n"     \
	"mov %rax, %rdi; jmp after_vfork\n"
#else // clone(CLONE_VM | CLONE_VFORK | SIGCHLD)
#define VFORK_BODY "hint 34; mov x0, 0x4111; mov x1, 0; mov x8, 220; svc 0; b after_vfork\n"
#endif

__asm__(".text; .balign 16; .globl vfork; .type vfork, %function\n"
	"vfork: .cfi_startproc\n" VFORK_BODY ".cfi_endproc; .size vfork, . - vfork");

// It is kept at the top of the child's stack.
struct clone_request {
	int (*routine)(void *);
	void *argument;
	struct thread_memory *memory; // The child's own, if it runs beside its parent.
	int flags;
};

static int run_clone(void *argument)
{
	struct clone_request *request = argument;
	struct thread_memory *memory = request->memory;

	if (!(request->flags & CLONE_VM))
		process_after_fork();
	else if (!memory)
		after_vfork(0);
	if (!memory)
		return request->routine(request->argument);

	memory->child.stack_bottom = memory->child.stack_top = 0;
	signal_stack_install(memory);
	start_sharing_child(memory, memory->creator);

	int status = request->routine(request->argument);

	if (library_is_active()) {
		process_report_end(&memory->child, MESSAGE_PROCESS_END);
		if (signal_stack_remove(memory))
			thread_memory_release(memory);
	}
	return status;
}

EXPORTED int clone(int (*routine)(void *), void *stack, int flags, void *argument, ...)
{
	va_list rest;

	va_start(rest, argument);

	void *parent_tid = va_arg(rest, void *), *tls = va_arg(rest, void *);
	void *child_tid = va_arg(rest, void *);
	struct sampled_thread *parent = thread_current();

	va_end(rest);
	// With thread-local variables of its own making, the child cannot run the library's code.
	if (!parent || !routine || !stack || flags & (CLONE_THREAD | CLONE_SETTLS))
		return NEXT(clone)(routine, stack, flags, argument, parent_tid, tls, child_tid);

	struct clone_request *request = (struct clone_request *)((uintptr_t)stack & -16) - 1;
	bool runs_beside = (flags & (CLONE_VM | CLONE_VFORK)) == CLONE_VM;
	struct thread_memory *memory = runs_beside ? thread_memory_take() : NULL;

	if (runs_beside && !memory)
		return NEXT(clone)(routine, stack, flags, argument, parent_tid, tls, child_tid);
	if (memory)
		memory->creator = parent->tid;
	*request = (struct clone_request){ routine, argument, memory, flags };

	int pid = NEXT(clone)(run_clone, request, flags, request, parent_tid, tls, child_tid);

	if (parent == &own_memory->thread)
		own_memory->is_child_unsampled = false;
	if (pid < 0 && memory)
		thread_memory_release(memory);
	return pid;
}
