#include "record/sources/ptrace/stub.h"

#include <elf.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum {
	STUB_SIZE = 128
};

#define DEFINE_STUB(code)                \
	__asm__(".pushsection .rodata\n" \
		".balign 8\n"            \
		"stub_code:\n" code "\n" \
		".org stub_code + 128\n" \
		".popsection")

extern const uint64_t stub_code[STUB_SIZE / sizeof(uint64_t)] __attribute__((visibility("hidden")));

uint64_t stub_install(pid_t tid, uint64_t vdso_end)
{
	uint64_t address = vdso_end - STUB_SIZE;

	for (size_t i = 0; i < ARRAY_SIZE(stub_code); i++) {
		if (ptrace(PTRACE_POKETEXT, tid, address + i * sizeof(*stub_code), stub_code[i]))
			return 0;
	}
	return address;
}

// Returns how many bytes the kernel gave.
static size_t read_register_set(pid_t tid, long type, void *out, size_t size)
{
	struct iovec vector = { out, size };

	return ptrace(PTRACE_GETREGSET, tid, type, &vector) ? 0 : vector.iov_len;
}

#ifdef __x86_64__

enum {
	SHADOW_STACK_REGISTERS = 0x204 // NT_X86_SHSTK, which older headers lack.
};

// A system call changes no vector register here. So this is a tenth the size of a signal frame,
// which would not fit on a goroutine's stack.
struct frame {
	struct result_limits limits;
	uint64_t signal_mask;
	uint64_t rax, rdi, rsi, rdx, r10, r8, r9, rcx, r11;
	uint64_t rip, cs, flags, rsp, ss; // As iretq takes them.
};

DEFINE_STUB("syscall\n"
	    "cmp (%rsp), %rax; cmovl (%rsp), %rax\n"
	    "cmp 8(%rsp), %rax; cmovg 8(%rsp), %rax\n"
	    "add %rax, 24(%rsp)\n"
	    // rt_sigprocmask(SIG_SETMASK, &signal_mask, NULL, 8)
	    "mov $14, %eax; mov $2, %edi; lea 16(%rsp), %rsi; xor %edx, %edx; mov $8, %r10d\n"
	    "syscall\n"
	    "add $24, %rsp\n"
	    "pop %rax; pop %rdi; pop %rsi; pop %rdx; pop %r10; pop %r8; pop %r9; pop %rcx\n"
	    "pop %r11\n"
	    "iretq");

// With a shadow stack, iretq would fault.
bool stub_save_vectors(pid_t tid, struct vector_state *out)
{
	uint64_t shadow_sp;

	out->size = 0;
	return !read_register_set(tid, SHADOW_STACK_REGISTERS, &shadow_sp, sizeof(shadow_sp));
}

void stub_restore_vectors(pid_t tid, struct vector_state *vectors)
{
	(void)tid;
	(void)vectors;
}

void stub_build_frame(pid_t tid, const struct thread_context *context,
		      const struct vector_state *vectors, uint64_t signal_mask,
		      struct result_limits limits, byte_buffer *out)
{
	const struct user_regs_struct *raw = &context->raw;
	struct frame frame = { limits,	 signal_mask, raw->rax, raw->rdi, raw->rsi, raw->rdx,
			       raw->r10, raw->r8,     raw->r9,	raw->rcx, raw->r11, raw->rip,
			       raw->cs,	 raw->eflags, raw->rsp, raw->ss };

	(void)tid;
	(void)vectors;
	buffer_append(out, &frame, sizeof(frame));
}

#else

// The kernel's signal frame, up to its records. Only sigreturn can restore pc without a register.
struct frame {
	union {
		struct result_limits limits;
		siginfo_t unused;
	};
	ucontext_t context;
};

_Static_assert(offsetof(struct frame, context.uc_mcontext.regs) == 312, "the stub's offset of x0");

DEFINE_STUB("svc #0\n"
	    "ldp x1, x2, [sp]\n"
	    "cmp x0, x1; csel x0, x1, x0, lt\n"
	    "cmp x0, x2; csel x0, x2, x0, gt\n"
	    "ldr x1, [sp, #312]; add x0, x0, x1; str x0, [sp, #312]\n"
	    "mov x8, #139\n" // rt_sigreturn
	    "svc #0");

// How the kernel's register sets for SVE begin. Its own header clashes with the C library's.
struct sve_header {
	uint32_t size, max_size;
	uint16_t vector_length, max_vector_length, flags, reserved;
};

enum {
	SVE_IS_LIVE = 1,
	STREAMING_SVE_REGISTERS = 0x40b // NT_ARM_SSVE, which older headers lack.
};

static bool is_live(pid_t tid, long type, struct sve_header *header)
{
	return read_register_set(tid, type, header, sizeof(*header)) && header->flags & SVE_IS_LIVE;
}

bool stub_save_vectors(pid_t tid, struct vector_state *out)
{
	struct sve_header header;

	out->size = 0;
	if (is_live(tid, STREAMING_SVE_REGISTERS, &header))
		return false;
	if (!is_live(tid, NT_ARM_SVE, &header))
		return true;
	if (header.size <= sizeof(out->bytes))
		out->size = read_register_set(tid, NT_ARM_SVE, out->bytes, header.size);
	return out->size;
}

void stub_restore_vectors(pid_t tid, struct vector_state *vectors)
{
	if (vectors->size)
		ptrace(PTRACE_SETREGSET, tid, NT_ARM_SVE,
		       &(struct iovec){ vectors->bytes, vectors->size });
}

static void append_fpsimd_record(pid_t tid, byte_buffer *out)
{
	struct user_fpsimd_struct registers = { 0 };
	struct fpsimd_context record = { .head = { FPSIMD_MAGIC, sizeof(record) } };

	read_register_set(tid, NT_PRFPREG, &registers, sizeof(registers));
	record.fpsr = registers.fpsr;
	record.fpcr = registers.fpcr;
	memcpy(record.vregs, registers.vregs, sizeof(record.vregs));
	buffer_append(out, &record, sizeof(record));
}

// The record and the register set have headers of one size, and then the same layout.
static void append_sve_record(const struct vector_state *vectors, byte_buffer *out)
{
	const struct sve_header *header = (const void *)vectors->bytes;
	size_t size = roundup(SVE_SIG_CONTEXT_SIZE(sve_vq_from_vl(header->vector_length)), 16);
	struct sve_context record = { .head = { SVE_MAGIC, size }, .vl = header->vector_length };

	buffer_append(out, &record, sizeof(record));
	buffer_append(out, header + 1, size - sizeof(record));
}

void stub_build_frame(pid_t tid, const struct thread_context *context,
		      const struct vector_state *vectors, uint64_t signal_mask,
		      struct result_limits limits, byte_buffer *out)
{
	// The kernel passes over flags that are invalid, and so keeps the thread's signal stack.
	struct frame frame = { .limits = limits,
			       .context.uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE };
	mcontext_t *machine = &frame.context.uc_mcontext;

	memcpy(&frame.context.uc_sigmask, &signal_mask, sizeof(signal_mask));
	memcpy(machine->regs, context->raw.regs, sizeof(machine->regs));
	machine->sp = context->raw.sp;
	machine->pc = context->raw.pc;
	machine->pstate = context->raw.pstate;
	buffer_append(out, &frame, offsetof(struct frame, context.uc_mcontext.__reserved));
	append_fpsimd_record(tid, out);
	if (vectors->size)
		append_sve_record(vectors, out);
	buffer_append(out, &(struct _aarch64_ctx){ 0 }, sizeof(struct _aarch64_ctx));
}

#endif
