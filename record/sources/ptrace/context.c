#include "record/sources/ptrace/context.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

bool context_read(pid_t tid, struct thread_context *out)
{
	struct iovec vector = { &out->raw, sizeof(out->raw) };

	return ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &vector) == 0 &&
	       vector.iov_len == sizeof(out->raw);
}

bool context_write(pid_t tid, const struct thread_context *context)
{
	struct thread_context copy = *context;

	return ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS,
		      &(struct iovec){ &copy.raw, sizeof(copy.raw) }) == 0;
}

#ifdef __x86_64__

// The kernel's own results for an interrupted call, which user space never sees.
enum {
	RESTART_IF_ALLOWED = 512,
	RESTART_ALWAYS,
	RESTART_UNLESS_HANDLED,
	RESTART_FROM_BLOCK = 516
};

struct registers context_registers(const struct thread_context *context)
{
	const struct user_regs_struct *raw = &context->raw;

	return (struct registers){
		.pc = raw->rip,
		.known = UINT16_MAX,
		.value = { raw->rax, raw->rdx, raw->rcx, raw->rbx, raw->rsi, raw->rdi, raw->rbp,
			   raw->rsp, raw->r8, raw->r9, raw->r10, raw->r11, raw->r12, raw->r13,
			   raw->r14, raw->r15 },
	};
}

struct bytes context_call_instruction(void)
{
	return (struct bytes){ (const uint8_t *)"\x0f\x05", 2 };
}

void context_set_call(struct thread_context *context, uint64_t instruction, long number,
		      const uint64_t *arguments)
{
	struct user_regs_struct *raw = &context->raw;

	raw->rip = instruction;
	raw->rax = number;
	raw->orig_rax = -1; // So that the kernel does not restart the call that it was in.
	raw->rdi = arguments[0];
	raw->rsi = arguments[1];
	raw->rdx = arguments[2];
	raw->r10 = arguments[3];
}

long context_call_result(const struct thread_context *context)
{
	return context->raw.rax;
}

static long interruption_of(const struct thread_context *context)
{
	return (long)context->raw.orig_rax < 0 ? 0 : -(long)context->raw.rax;
}

bool context_hide_interruption(struct thread_context *context)
{
	// A descriptor is closed even when close is interrupted.
	if (interruption_of(context) != EINTR || context->raw.orig_rax == SYS_close)
		return false;
	context->raw.rax = -RESTART_UNLESS_HANDLED;
	return true;
}

void context_restart_call(struct thread_context *context)
{
	long code = interruption_of(context);

	if (code != RESTART_FROM_BLOCK &&
	    (code < RESTART_IF_ALLOWED || code > RESTART_UNLESS_HANDLED))
		return;
	context->raw.rax = code == RESTART_FROM_BLOCK ? SYS_restart_syscall : context->raw.orig_rax;
	context->raw.orig_rax = -1;
	context->raw.rip -= context_call_instruction().size;
}

#else

struct registers context_registers(const struct thread_context *context)
{
	struct registers registers = { .pc = context->raw.pc, .known = UINT32_MAX };

	memcpy(registers.value, context->raw.regs, sizeof(context->raw.regs));
	registers.value[arch_aarch64.sp] = context->raw.sp;
	return registers;
}

struct bytes context_call_instruction(void)
{
	return (struct bytes){ (const uint8_t *)"\x01\x00\x00\xd4", 4 };
}

void context_set_call(struct thread_context *context, uint64_t instruction, long number,
		      const uint64_t *arguments)
{
	context->raw.pc = instruction;
	context->raw.pstate &= ~(UINT64_C(3) << 10); // Forget a branch that expects a landing pad.
	context->raw.regs[8] = number;
	memcpy(context->raw.regs, arguments, CALL_ARGUMENTS * sizeof(*arguments));
}

long context_call_result(const struct thread_context *context)
{
	return context->raw.regs[0];
}

// The result has overwritten the call's first argument, and a tracer cannot get it back.
bool context_hide_interruption(struct thread_context *context)
{
	(void)context;
	return false;
}

// The kernel has done so before it stops the thread.
void context_restart_call(struct thread_context *context)
{
	(void)context;
}

#endif
