#include "record/sources/ptrace/context.h"

#include <elf.h>
#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>

#include "os/procfs.h"

// The kernel's own results for an interrupted call, which user space never sees.
enum {
	RESTART_IF_ALLOWED = 512,
	RESTART_ALWAYS,
	RESTART_UNLESS_HANDLED,
	RESTART_FROM_BLOCK = 516
};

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

bool result_is_interruption(long result)
{
	return result == -EINTR || result == -RESTART_FROM_BLOCK ||
	       (result <= -RESTART_IF_ALLOWED && result >= -RESTART_UNLESS_HANDLED);
}

uint64_t context_sp(const struct thread_context *context)
{
	return context_registers(context).value[ARCH_NATIVE.sp];
}

#ifdef __x86_64__

enum {
	CALL_INSTRUCTION_SIZE = 2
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

uint64_t context_go_register(const struct thread_context *context)
{
	return context->raw.r14;
}

uint64_t context_thread_pointer(pid_t tid, const struct thread_context *context)
{
	(void)tid;
	return context->raw.fs_base;
}

uint64_t context_go_slot(const struct thread_context *context)
{
	return context->raw.fs_base ? context->raw.fs_base - sizeof(uint64_t) : 0;
}

void context_set_call(struct thread_context *context, uint64_t pc, uint64_t sp,
		      const struct system_call *call)
{
	struct user_regs_struct *raw = &context->raw;

	raw->rip = pc;
	raw->rsp = sp;
	raw->rax = call->number;
	raw->orig_rax = -1; // So that the kernel does not restart the call that it was in.
	raw->rdi = call->arguments[0];
	raw->rsi = call->arguments[1];
	raw->rdx = call->arguments[2];
	raw->r10 = call->arguments[3];
	raw->r8 = call->arguments[4];
	raw->r9 = call->arguments[5];
}

long context_call_result(const struct thread_context *context)
{
	return context->raw.rax;
}

void context_set_result(struct thread_context *context, long result)
{
	context->raw.rax = result;
}

enum returning_call context_returning_call(pid_t tid, const struct thread_context *context,
					   const struct blocked_call *seen, struct system_call *out)
{
	const struct user_regs_struct *raw = &context->raw;

	(void)tid;
	(void)seen;
	*out = (struct system_call){ raw->orig_rax,
				     { raw->rdi, raw->rsi, raw->rdx, raw->r10, raw->r8, raw->r9 } };
	// The instruction leaves its return address in rcx, which `int $0x80` does not.
	return out->number >= 0 && raw->rcx == raw->rip ? RETURNS_FROM_KNOWN_CALL
							: RETURNS_FROM_NO_CALL;
}

bool context_is_restart_undecided(const struct thread_context *context)
{
	long result = context->raw.rax;

	return (long)context->raw.orig_rax >= 0 && result != -EINTR &&
	       result_is_interruption(result);
}

void context_restart_call(struct thread_context *context, const struct blocked_call *seen)
{
	struct user_regs_struct *raw = &context->raw;
	long result = raw->rax;

	(void)seen;
	if (!context_is_restart_undecided(context))
		return;
	raw->rax = result == -RESTART_FROM_BLOCK ? SYS_restart_syscall : raw->orig_rax;
	raw->orig_rax = -1;
	raw->rip -= CALL_INSTRUCTION_SIZE;
}

#else

#define CALL_INSTRUCTION UINT32_C(0xd4000001) // svc #0

enum {
	CALL_NUMBER_REGISTER = 8,
	GO_REGISTER = 28
};

struct registers context_registers(const struct thread_context *context)
{
	struct registers registers = { .pc = context->raw.pc, .known = UINT32_MAX };

	memcpy(registers.value, context->raw.regs, sizeof(context->raw.regs));
	registers.value[arch_aarch64.sp] = context->raw.sp;
	return registers;
}

uint64_t context_go_register(const struct thread_context *context)
{
	return context->raw.regs[GO_REGISTER];
}

uint64_t context_thread_pointer(pid_t tid, const struct thread_context *context)
{
	uint64_t pointer = 0;

	(void)context;
	ptrace(PTRACE_GETREGSET, tid, NT_ARM_TLS, &(struct iovec){ &pointer, sizeof(pointer) });
	return pointer;
}

uint64_t context_go_slot(const struct thread_context *context)
{
	(void)context;
	return 0;
}

void context_set_call(struct thread_context *context, uint64_t pc, uint64_t sp,
		      const struct system_call *call)
{
	context->raw.pc = pc;
	context->raw.sp = sp;
	context->raw.pstate &= ~(UINT64_C(3) << 10); // Forget a branch that expects a landing pad.
	context->raw.regs[CALL_NUMBER_REGISTER] = call->number;
	memcpy(context->raw.regs, call->arguments, sizeof(call->arguments));
}

long context_call_result(const struct thread_context *context)
{
	return context->raw.regs[0];
}

void context_set_result(struct thread_context *context, long result)
{
	context->raw.regs[0] = result;
}

// The kernel keeps the first argument where a tracer cannot get it, but /proc had shown it.
enum returning_call context_returning_call(pid_t tid, const struct thread_context *context,
					   const struct blocked_call *seen, struct system_call *out)
{
	const struct user_regs_struct *raw = &context->raw;
	uint32_t previous = 0;

	out->number = raw->regs[CALL_NUMBER_REGISTER];
	memcpy(out->arguments, raw->regs, sizeof(out->arguments));
	if (seen && seen->pc == raw->pc && seen->sp == raw->sp) {
		out->arguments[0] = seen->call.arguments[0];
		if (memcmp(out, &seen->call, sizeof(*out)) == 0)
			return RETURNS_FROM_KNOWN_CALL;
	}
	procfs_read_memory(tid, raw->pc - sizeof(previous), &previous, sizeof(previous));
	return previous == CALL_INSTRUCTION ? RETURNS_FROM_UNKNOWN_CALL : RETURNS_FROM_NO_CALL;
}

// Whether the kernel has noted how much of the call's time is left.
static bool restarts_from_block(const struct system_call *call)
{
	if (call->number == SYS_futex)
		return (call->arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT && call->arguments[3];
	if (call->number == SYS_clock_nanosleep)
		return !(call->arguments[1] & TIMER_ABSTIME);
	return call->number == SYS_nanosleep;
}

// The kernel has overwritten the call's result before it stops the thread.
bool context_is_restart_undecided(const struct thread_context *context)
{
	(void)context;
	return false;
}

// The kernel has moved pc back before it stops the thread, but changes the call's number after.
void context_restart_call(struct thread_context *context, const struct blocked_call *seen)
{
	if (seen && context->raw.pc == seen->pc - sizeof(CALL_INSTRUCTION) &&
	    restarts_from_block(&seen->call))
		context->raw.regs[CALL_NUMBER_REGISTER] = SYS_restart_syscall;
}

#endif
