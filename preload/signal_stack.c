#include "preload/signal_stack.h"

#include <errno.h>
#include <unistd.h>

#include "preload/handler.h"
#include "preload/sigio.h"

enum {
	HANDLER_FRAMES_SIZE = 1536, // What on_signal and its callees need.
	// A smaller stack may have no room for a sample on top of the program's handler.
	ROOMY_STACK_SIZE = 32 << 10,
};

void signal_stack_install(struct thread_memory *memory)
{
	memory->program_stack = (stack_t){ .ss_flags = SS_DISABLE };
	if (library_has_timers())
		KERNEL(sigaltstack, (long)&memory->own_stack);
}

bool signal_stack_remove(struct thread_memory *memory)
{
	stack_t current = { 0 };

	KERNEL(sigaltstack, 0, (long)&current);
	return current.ss_sp != memory->own_stack.ss_sp ||
	       KERNEL(sigaltstack, (long)&(stack_t){ .ss_flags = SS_DISABLE }) == 0;
}

// Makes a sample wait until a handler that runs on the alternate stack has returned.
static void defer_samples_in_handlers(void)
{
	if (atomic_exchange(&library.has_small_stack, true))
		return;
	for (int number = 1; number < NSIG; number++) {
		struct kernel_sigaction action = handler_exchange(number, NULL);

		if (action.flags & SA_ONSTACK && (uintptr_t)action.handler > (uintptr_t)SIG_IGN) {
			action.mask |= SAMPLE_SIGNAL_BIT;
			handler_exchange(number, &action);
		}
	}
}

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	struct sigaction deferring;

	if (!library.has_small_stack && number != SIGIO)
		return NEXT(sigaction)(number, action, old);
	if (library.has_small_stack && action && action->sa_flags & SA_ONSTACK) {
		deferring = *action;
		deferring.sa_mask.__val[0] |= SAMPLE_SIGNAL_BIT;
		action = &deferring;
	}
	int result = NEXT(sigaction)(number, action, old);

	if (result == 0 && old) {
		old->sa_mask.__val[0] &= ~SAMPLE_SIGNAL_BIT;
		sigio_hide_guard(old);
	}
	return result;
}

// The kernel has just accepted the program's stack. One that cannot hold a sample is replaced.
static void make_room_for_samples(struct thread_memory *memory)
{
	size_t least_size = sysconf(_SC_MINSIGSTKSZ) + HANDLER_FRAMES_SIZE;
	stack_t *stack = &memory->program_stack;

	KERNEL(sigaltstack, 0, (long)stack);
	if (stack->ss_size < least_size)
		KERNEL(sigaltstack, (long)&memory->own_stack);
	else if (stack->ss_size < ROOMY_STACK_SIZE)
		defer_samples_in_handlers();
}

long signal_stack_change(const stack_t *wanted, stack_t *old)
{
	struct thread_memory *memory = own_memory;
	bool is_sampled = wanted && memory && library_is_active() && library_has_timers();
	uint64_t mask = 0;

	if (is_sampled)
		KERNEL(rt_sigprocmask, SIG_BLOCK, (long)&(uint64_t){ UINT64_MAX }, (long)&mask,
		       sizeof(mask));
	long result = KERNEL(sigaltstack, (long)wanted, (long)old);

	if (result == 0 && old && memory && old->ss_sp == memory->own_stack.ss_sp) {
		int in_use = memory->program_stack.ss_size ? old->ss_flags & SS_ONSTACK : 0;

		*old = memory->program_stack;
		old->ss_flags |= in_use;
	}
	if (is_sampled && result == 0)
		make_room_for_samples(memory);
	if (is_sampled)
		KERNEL(rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof(mask));
	return result;
}

EXPORTED int sigaltstack(const stack_t *wanted, stack_t *old)
{
	return (int)libc_result(signal_stack_change(wanted, old));
}
