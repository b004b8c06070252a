// unwind/aarch64.c: registers and code patterns of the Arm 64-bit procedure call standard.
#include <elf.h>

#include "base/cursor.h"
#include "unwind/analysis/instruction.h"
#include "unwind/rules.h"

enum {
	FP = 29,
	LR = 30,
	SP = 31,
	INSTRUCTION_SIZE = 4,
	LR_SLOT = 11, // Its place in `preserved`.
	PAIR_SIZE = 16,
};

#define SIGRETURN "\x68\x11\x80\xd2\x01\x00\x00\xd4" // mov x8, #139; svc #0
#define CLONE "\x88\x1b\x80\xd2\x01\x00\x00\xd4" // mov x8, #220; svc #0
#define CLONE3 "\x68\x36\x80\xd2\x01\x00\x00\xd4" // mov x8, #435; svc #0
#define TEST_RESULT 0xf100001f // cmp x0, #0
#define RESOLVER_PROLOGUE 0xa9b327e8 // stp x8, x9, [sp, #-208]!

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

// b, or br
static bool is_jump(uint32_t word)
{
	return (word & 0xfc000000) == 0x14000000 || (word & 0xfffffc1f) == 0xd61f0000;
}

static bool moves_sp(uint32_t word)
{
	bool adds_constant = (word & 0xbf80001f) == 0x9100001f; // add or sub sp, xn, #n
	bool adds_register = (word & 0xbfe0001f) == 0x8b20001f;
	bool aligns = (word & 0xff80001f) == 0x9200001f; // and sp, xn, #n
	bool makes_vector_room = (word & 0xffa0f81f) == 0x0420501f; // addvl or addpl
	bool pushes_pair = (word & 0x3a8003e0) == 0x288003e0; // Any with write-back to sp.
	bool pushes_one = (word & 0x3b2007e0) == 0x380007e0;

	return adds_constant || adds_register || aligns || makes_vector_room || pushes_pair ||
	       pushes_one;
}

// ldp x29, x30, [sp ...
static bool unlinks_frame(uint32_t word)
{
	return (word & 0xfe407fff) == 0xa8407bfd;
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

static bool holds_any(struct bytes code, bool (*matches)(uint32_t word))
{
	for (size_t back = 1; back <= code.size / INSTRUCTION_SIZE; back++) {
		if (matches(word_before(code, back)))
			return true;
	}
	return false;
}

// glibc's _dl_runtime_resolve leaves out of its frame the pair that the PLT has pushed. That puts
// its return address above the CFA, from its second instruction on.
static void fix_up_resolver(const struct code_window *code, struct rule *rule)
{
	struct cursor after = cursor_over(code->after);
	bool is_at_start = cursor_le64(&after) >> 32 == RESOLVER_PROLOGUE && !rule->cfa_offset;

	if (rule->slots[LR_SLOT] != 8 && !is_at_start)
		return;
	rule->cfa_offset += PAIR_SIZE;
	rule->slots[LR_SLOT] = -8;
}

// The instructions that must have run just before, since the last call.
static struct bytes straight_run(struct bytes before)
{
	size_t size = 0;

	for (; size + INSTRUCTION_SIZE <= before.size; size += INSTRUCTION_SIZE) {
		uint32_t word = word_before(before, size / INSTRUCTION_SIZE + 1);

		if (is_call(word) || is_return(word) || is_jump(word))
			break;
	}
	return (struct bytes){ before.data + before.size - size, size };
}

// Clang before 15 describes a prologue only at its end, and an epilogue not at all. Once the
// register that a rule starts from has changed, the rule would repeat a caller or skip one.
static void fix_up_stale_rule(const struct code_window *code, struct rule *rule)
{
	struct bytes run = straight_run(code->before);

	if (rule->cfa_register == FP ? holds_any(run, unlinks_frame)
				     : rule->cfa_register == SP && holds_any(run, moves_sp))
		rule->kind = RULE_NO_DATA;
}

static bool ends_with(struct bytes code, const char call[static 8])
{
	return code.size >= 8 && memcmp(code.data + code.size - 8, call, 8) == 0;
}

// A new thread starts under its parent's rule, with its parent's link register.
static void fix_up_clone(const struct code_window *code, struct rule *rule)
{
	struct cursor after = cursor_over(code->after);

	if ((ends_with(code->before, CLONE) || ends_with(code->before, CLONE3)) &&
	    cursor_le32(&after) == TEST_RESULT && !rule->cfa_offset) {
		rule->kind = RULE_NO_DATA;
		rule->no_data = NO_DATA_AFTER_CLONE;
	}
}

static void fix_up_rule(const struct code_window *code, struct rule *rule)
{
	fix_up_resolver(code, rule);
	fix_up_stale_rule(code, rule);
	fix_up_clone(code, rule);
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
	.system_call_number = 8,
	.first_argument = 0,
	.third_argument = 2,
	.clone_calls = { 220, 435 },
	.exit_calls = { 93, 94 },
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
	.decoder = &decoder_aarch64,
	.fix_up_rule = fix_up_rule,
};
