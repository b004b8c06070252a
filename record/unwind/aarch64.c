// record/unwind/aarch64.c: registers and code patterns of the Arm 64-bit procedure call standard.
#include <elf.h>

#include "base/cursor.h"
#include "record/unwind/arch.h"

enum {
	FP = 29,
	LR = 30,
	SP = 31,
	INSTRUCTION_SIZE = 4
};

#define SIGRETURN "\x68\x11\x80\xd2\x01\x00\x00\xd4" // mov x8, #139; svc #0

static uint64_t strip_signature(uint64_t return_address)
{
#ifdef __aarch64__
	// xpaclri knows this kernel's address size, and does nothing where nothing is signed.
	register uint64_t link __asm__("x30") = return_address;

	__asm__("hint #7" : "+r"(link));
	return link;
#else
	return return_address & ((UINT64_C(1) << 48) - 1);
#endif
}

static bool is_call(uint32_t word)
{
	bool is_bl = (word & 0xfc000000) == 0x94000000;
	bool is_blr = (word & 0xfefff000) == 0xd63f0000; // With or without authentication.

	return is_bl || is_blr;
}

static bool is_return(uint32_t word)
{
	return (word & 0xfffff000) == 0xd65f0000;
}

// add x29, sp, #n
static bool links_frame(uint32_t word)
{
	return (word & 0xffc003ff) == 0x910003fd;
}

// ldp x29, x30, [sp ...
static bool unlinks_frame(uint32_t word)
{
	return (word & 0xfe407fff) == 0xa8407bfd;
}

// stp x29, x30, [sp ...
static bool saves_frame(uint32_t word)
{
	return (word & 0xfe407fff) == 0xa8007bfd;
}

static uint32_t word_before(struct bytes code, size_t back)
{
	struct cursor cursor = cursor_over(code);

	cursor.pos = code.size - back * INSTRUCTION_SIZE;
	return cursor_le32(&cursor);
}

static bool ends_with_direct_call(struct bytes code, int32_t *distance)
{
	uint32_t word;

	if (code.size < sizeof(word))
		return false;
	memcpy(&word, code.data + code.size - sizeof(word), sizeof(word));
	// bl counts words from itself, in 26 signed bits.
	*distance = ((int32_t)(word << 6) >> 4) - (int32_t)sizeof(word);
	return word >> 26 == 0x25;
}

static bool ends_with_call(struct bytes code)
{
	return code.size >= INSTRUCTION_SIZE && is_call(word_before(code, 1));
}

static enum frame_shape frame_shape(const struct code_window *code)
{
	struct cursor after = cursor_over(code->after);
	uint32_t next = cursor_le32(&after);
	bool in_same_block = true;

	if (is_return(next) || saves_frame(next) || links_frame(next))
		return SHAPE_BARE;
	for (size_t back = 1; back <= code->before.size / INSTRUCTION_SIZE; back++) {
		uint32_t word = word_before(code->before, back);
		bool is_jump =
			(word & 0xfc000000) == 0x14000000 || (word & 0xfffffc1f) == 0xd61f0000;

		if (links_frame(word))
			return SHAPE_LINKED;
		in_same_block &= !is_return(word) && !is_jump;
		if (in_same_block && unlinks_frame(word))
			return SHAPE_BARE;
	}
	if (!code->from_function_start)
		return SHAPE_LINKED;
	// With no frame, the link register holds until the first call.
	for (size_t back = 1; back <= code->before.size / INSTRUCTION_SIZE; back++) {
		if (is_call(word_before(code->before, back)))
			return SHAPE_OPAQUE;
	}
	return SHAPE_BARE;
}

// sp points at a siginfo_t of 128 bytes, then a ucontext_t with x0 184 bytes into it.
#define SLOT(index) (128 + 184 + 8 * (index))
#define SLOTS(first) SLOT(first), SLOT((first) + 1), SLOT((first) + 2), SLOT((first) + 3)

const struct arch arch_aarch64 = {
	.name = "aarch64",
	.elf_machine = EM_AARCH64,
	.register_count = SP + 1,
	.sp = SP,
	.fp = FP,
	.return_address = LR,
	.has_link_register = true,
	.preserved = { 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, FP, LR },
	.preserved_count = 12,

	.perf_mask = (UINT64_C(1) << 33) - 1,
	.perf_pc = 32,
	.from_perf = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
		       17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, FP, LR, SP, -1 },

	.sigreturn = { (const uint8_t *)SIGRETURN, sizeof(SIGRETURN) - 1 },
	.signal_pc = SLOT(32),
	.signal_slots = { SLOTS(0), SLOTS(4), SLOTS(8), SLOTS(12), SLOTS(16), SLOTS(20), SLOTS(24),
			  SLOTS(28) },

	.strip_signature = strip_signature,
	.ends_with_call = ends_with_call,
	.ends_with_direct_call = ends_with_direct_call,
	.frame_shape = frame_shape,
};
