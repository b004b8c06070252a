// unwind/x86_64.c: registers and code patterns of the System V ABI.
#include <elf.h>
#include <string.h>
#include <sys/param.h>

#include "unwind/analysis/instruction.h"
#include "unwind/rules.h"

enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	RIP
};

#define CODE(literal) ((struct bytes){ (const uint8_t *)(literal), sizeof(literal) - 1 })
#define CLONE CODE("\xb8\x38\x00\x00\x00\x0f\x05") // mov $56, %eax; syscall
#define CLONE3 CODE("\xb8\xb3\x01\x00\x00\x0f\x05")
#define SIGRETURN "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05" // mov $15, %rax; syscall

static bool contains(struct bytes code, struct bytes pattern)
{
	return code.size && memmem(code.data, code.size, pattern.data, pattern.size);
}

static uint64_t strip_signature(uint64_t return_address)
{
	return return_address;
}

// The size of `call *operand`, from its ModRM and SIB bytes.
static size_t indirect_call_size(uint8_t modrm, uint8_t sib)
{
	unsigned mode = modrm >> 6, base = modrm & 7;
	bool has_sib = mode != 3 && base == 4;
	bool has_no_base = mode == 0 && (has_sib ? sib & 7 : base) == 5;

	return 2 + has_sib + (mode == 1 ? 1 : 0) + (mode == 2 || has_no_base ? 4 : 0);
}

static bool ends_with_direct_call(struct bytes code, int32_t *distance)
{
	if (code.size < 5 || code.data[code.size - 5] != 0xe8)
		return false;
	memcpy(distance, code.data + code.size - 4, sizeof(*distance));
	return true;
}

static bool ends_with_call(struct bytes code)
{
	const uint8_t *end = code.data + code.size;
	int32_t distance;

	if (ends_with_direct_call(code, &distance))
		return true;
	for (size_t size = 2; size <= MIN(code.size, MAX_CALL_SIZE); size++) {
		const uint8_t *call = end - size;

		if (call[0] == 0xff && (call[1] & 0x38) == 0x10 &&
		    indirect_call_size(call[1], size > 2 ? call[2] : 0) == size)
			return true;
	}
	return false;
}

// glibc leaves out the unwind data from the system call until it has told parent from child.
static bool follows_clone(struct bytes before)
{
	return contains(before, CLONE) || contains(before, CLONE3);
}

#define TRAMPOLINE_RULE(frame_size, rbp_slot)                                                     \
	{                                                                                         \
		.kind = RULE_OFFSETS, .cfa_register = RSP, .cfa_offset = (frame_size),            \
		.slots = {                                                                        \
			SLOT_UNCHANGED, rbp_slot, SLOT_UNCHANGED, SLOT_UNCHANGED, SLOT_UNCHANGED, \
			SLOT_UNCHANGED, -8                                                        \
		},                                                                                \
	}

// It lowers sp by 8 and makes a call: `sub $8, %rsp` in 11 bytes, or later `push %rbp` in 8.
// An endbr64 may come first.
static const struct rule *trampoline_rule(uint64_t size, uint64_t offset)
{
	static const struct rule without_frame = TRAMPOLINE_RULE(8, SLOT_UNCHANGED);
	static const struct rule after_sub = TRAMPOLINE_RULE(16, SLOT_UNCHANGED);
	static const struct rule after_push = TRAMPOLINE_RULE(16, -16);
	uint64_t landing = size == 12 || size == 15 ? 4 : 0, body = size - landing;

	if (body != 8 && body != 11)
		return NULL;
	if (offset <= landing || offset == size - 1)
		return &without_frame;
	return body == 11 ? &after_sub : &after_push;
}

// The general registers start 40 bytes into the ucontext_t that sp points at.
#define SLOT(index) (40 + 8 * (index))

const struct arch arch_x86_64 = {
	.name = "x86_64",
	.elf_machine = EM_X86_64,
	.register_count = RIP + 1,
	.sp = RSP,
	.fp = RBP,
	.system_call_number = RAX,
	.result = RAX,
	.first_argument = RDI,
	.third_argument = RDX,
	.clone_calls = { 56, 435 },
	.exit_calls = { 60, 231 },
	.return_address = RIP,
	.preserved = { RBX, RBP, R12, R13, R14, R15, RIP },
	.preserved_count = 7,

	.perf_mask = 0xff01ff, // All but the flags and the segment registers.
	.perf_pc = 8,
	.from_perf = { RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, RIP, -1, -1, -1, -1, -1, -1, -1, R8,
		       R9,  R10, R11, R12, R13, R14, R15, -1,  -1,  -1, -1, -1, -1, -1, -1, -1 },

	.sigreturn = { (const uint8_t *)SIGRETURN, sizeof(SIGRETURN) - 1 },
	.signal_pc = SLOT(16),
	.signal_slots = { SLOT(13), SLOT(12), SLOT(14), SLOT(11), SLOT(9), SLOT(8), SLOT(10),
			  SLOT(15), SLOT(0), SLOT(1), SLOT(2), SLOT(3), SLOT(4), SLOT(5), SLOT(6),
			  SLOT(7), SLOT(16) },

	.strip_signature = strip_signature,
	.ends_with_call = ends_with_call,
	.ends_with_direct_call = ends_with_direct_call,
	.decoder = &decoder_x86_64,
	.follows_clone = follows_clone,
	.trampoline_rule = trampoline_rule,
};
