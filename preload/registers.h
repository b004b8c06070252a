// preload/registers.h: a thread's registers, in the order in which perf_event gives them.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#ifdef __x86_64__

enum {
	SP_INDEX = 7,
	PC_INDEX = 8
};

static inline void registers_of_context(const mcontext_t *context, uint64_t *out)
{
	static const uint8_t order[] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI,
					 REG_RBP, REG_RSP, REG_RIP, REG_R8,  REG_R9,  REG_R10,
					 REG_R11, REG_R12, REG_R13, REG_R14, REG_R15 };

	for (size_t i = 0; i < sizeof(order); i++)
		out[i] = context->gregs[order[i]];
}

static inline uintptr_t stack_pointer(const mcontext_t *context)
{
	return context->gregs[REG_RSP];
}

// Only those that a function keeps for its caller, which are all that unwinding needs.
static inline __attribute__((always_inline)) void registers_of_this_frame(uint64_t *out)
{
	__asm__ volatile("mov %%rbx, 8 * 1(%0); mov %%rbp, 8 * 6(%0); mov %%rsp, 8 * 7(%0)\n"
			 "mov %%r12, 8 * 13(%0); mov %%r13, 8 * 14(%0)\n"
			 "mov %%r14, 8 * 15(%0); mov %%r15, 8 * 16(%0)\n"
			 "1: lea 1b(%%rip), %%rax; mov %%rax, 8 * 8(%0)"
			 :
			 : "r"(out)
			 : "rax", "memory");
}

#else

enum {
	SP_INDEX = 31,
	PC_INDEX = 32
};

static inline void registers_of_context(const mcontext_t *context, uint64_t *out)
{
	for (size_t i = 0; i < SP_INDEX; i++)
		out[i] = context->regs[i];
	out[SP_INDEX] = context->sp;
	out[PC_INDEX] = context->pc;
}

static inline uintptr_t stack_pointer(const mcontext_t *context)
{
	return context->sp;
}

static inline __attribute__((always_inline)) void registers_of_this_frame(uint64_t *out)
{
	__asm__ volatile("stp x19, x20, [%0, 8 * 19]; stp x21, x22, [%0, 8 * 21]\n"
			 "stp x23, x24, [%0, 8 * 23]; stp x25, x26, [%0, 8 * 25]\n"
			 "stp x27, x28, [%0, 8 * 27]; stp x29, x30, [%0, 8 * 29]\n"
			 "mov x9, sp; 1: adr x10, 1b; stp x9, x10, [%0, 8 * 31]"
			 :
			 : "r"(out)
			 : "x9", "x10", "memory");
}

#endif
