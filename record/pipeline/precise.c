// The CPU notes a precise event's address, and interrupts the program some instructions later. What
// the kernel then gives as the registers depends on the CPU and on its own version:
//
// - With AMD's IBS, PEBS before Ice Lake, and any PEBS without Linux's commit 71dcc11c2cd9, they
//   are those of the interrupt, except for the instruction pointer. The address that belongs to
//   them is the first of the kernel's callchain.
// - Otherwise they are all from the precise instant.
//
// Nothing says which, so the first samples are unwound from both addresses. The right one leads to
// a call of the function that holds it, and the wrong one mostly does not. Once enough samples
// agree, only one address is tried.
//
// `perf record --call-graph dwarf` leaves the callchain out. Then there is only the precise
// address. The stack is dropped if the call that it leads to is of another function, and gets a gap
// if that call's target is not known.
#include "record/pipeline/precise.h"

#include <sys/param.h>

#include "base/cursor.h"
#include "base/text.h"
#include "record/pipeline/walker.h"

#define STUB_SUFFIX "@plt"

enum {
	MIN_VOTES = 8,
	WINNING_RATIO = 4,
	CODE_TO_SEARCH = 8192,
	LONGEST_SKID = 512, // In bytes of code.
	MAX_LATER_CALLS = 4,
	MIN_FRAMES = 4, // Of a stack that ends in no known root, as Go's do.
	// x86's opcodes.
	CALL = 0xe8,
	JUMP = 0xe9,
	SHORT_JUMP = 0xeb,
	SHORT_CONDITIONAL = 0x70, // The low four bits are the condition.
	ESCAPE = 0x0f,
	ESCAPED_CONDITIONAL = 0x80,
};

enum fit {
	FIT_REJECTED,
	FIT_UNSURE, // As after a call through a pointer.
	FIT_LIKELY,
	FIT_CONFIRMED,
};

static bool holds(const struct function *function, uint64_t address)
{
	return address - function->start < function->size;
}

static size_t read_code(struct walker *walker, uint64_t address, uint8_t *out, size_t size)
{
	const struct mapping *mapping = address_space_peek(&walker->process->space, address);
	const struct binary *binary = mapping && mapping->object ? mapping->object->binary : NULL;
	uint64_t in_file;

	if (!binary ||
	    !elf_file_address_of(binary->file, mapping_offset_of(mapping, address), &in_file))
		return 0;
	return elf_file_read(binary->file, in_file, out, size);
}

// The size of the distance that follows, if the byte at that index may be a direct branch's opcode.
static size_t distance_size(const uint8_t *code, size_t at, bool is_call)
{
	if (is_call)
		return code[at] == CALL ? 4 : 0;
	if (code[at] == JUMP ||
	    (at && code[at - 1] == ESCAPE && (code[at] & 0xf0) == ESCAPED_CONDITIONAL))
		return 4;
	return code[at] == SHORT_JUMP || (code[at] & 0xf0) == SHORT_CONDITIONAL;
}

// Whether `from` calls `to`, or jumps to it, near that address. The code is not decoded: any byte
// may pass for an opcode. To limit false matches, a short jump must lead to the start of `to`.
static bool branches_to(struct walker *walker, const struct function *from, uint64_t near,
			const struct function *to, bool is_call)
{
	uint8_t code[CODE_TO_SEARCH];
	uint64_t start = near - MIN(near - from->start, sizeof(code) / 2);
	size_t size =
		read_code(walker, start, code, MIN(sizeof(code), from->start + from->size - start));

	for (size_t at = 0; at < size; at++) {
		struct cursor rest = { code, size, at + 1, false };
		size_t width = distance_size(code, at, is_call);
		uint64_t raw = cursor_integer(&rest, width);
		uint64_t target = start + rest.pos + (width == 1 ? (int8_t)raw : (int32_t)raw);

		if (width && !rest.overrun &&
		    (width == 1 ? target == to->start : holds(to, target)))
			return true;
	}
	return false;
}

static bool find_direct_callee(struct walker *walker, uint64_t return_address, struct function *out)
{
	uint8_t code[MAX_CALL_SIZE];
	int32_t distance;

	return read_code(walker, return_address - sizeof(code), code, sizeof(code)) ==
		       sizeof(code) &&
	       walker->code.arch->ends_with_direct_call((struct bytes){ code, sizeof(code) },
							&distance) &&
	       walker_find_function(walker, return_address + distance, out);
}

// The C library has variants, as __strlen_avx2 is of strlen, and serves memcpy with memmove.
static bool is_stub_of(const char *stub, const char *function)
{
	AUTO(free) char *name = mem_copy(stub, strlen(stub) - strlen(STUB_SUFFIX));

	return strstr(function, name) ||
	       (strcmp(name, "memcpy") == 0 && strstr(function, "memmove"));
}

// Whether the first caller that was found can have called the innermost frame.
static enum fit fit_of(struct walker *walker, const struct stack_frame *frames, size_t count,
		       enum trace_root root)
{
	struct function innermost, callee;

	if (!count || !walker_find_function(walker, frames[0].address, &innermost))
		return FIT_UNSURE;
	if (count < 2)
		return root == ROOT_STACK_TRUNCATED ? FIT_UNSURE : FIT_REJECTED;
	if (!frames[1].is_return)
		return FIT_LIKELY;
	bool is_direct = find_direct_callee(walker, frames[1].address, &callee);

	if (is_direct && callee.start == innermost.start)
		return FIT_CONFIRMED;
	if (is_direct && !(callee.name && text_ends_with(callee.name, STUB_SUFFIX)))
		return branches_to(walker, &callee, callee.start, &innermost, false) ? FIT_LIKELY
										     : FIT_REJECTED;
	if (is_direct && innermost.name && is_stub_of(callee.name, innermost.name))
		return FIT_LIKELY;
	// A function that seems to call itself through a pointer has most likely called another.
	return holds(&innermost, stack_frame_code(&frames[1])) ? FIT_REJECTED : FIT_UNSURE;
}

struct attempt {
	stack_frame_list frames;
	enum fit fit;
};

static void attempt_deinit(struct attempt *attempt)
{
	vector_free(&attempt->frames);
}

static struct attempt attempt_from(struct walker *walker, struct unwind_target target,
				   struct registers registers, uint64_t pc)
{
	struct attempt attempt = { 0 };

	registers.pc = pc;
	target.step_in_runtime = NULL; // A runtime remembers the frames that it has stepped.

	enum trace_root root = unwind_stack(&target, registers, &attempt.frames);

	attempt.fit = fit_of(walker, attempt.frames.items, attempt.frames.count, root);
	return attempt;
}

static bool have_same_callers(const stack_frame_list *a, const stack_frame_list *b)
{
	for (size_t i = 1; i < MIN(a->count, b->count); i++) {
		if (a->items[i].address != b->items[i].address)
			return false;
	}
	return a->count == b->count;
}

static bool wins(uint64_t votes, uint64_t others)
{
	return votes >= MIN_VOTES && votes >= WINNING_RATIO * others;
}

// Returns the address that belongs to the other registers, or 0 if that cannot be told.
static uint64_t choose_pc(struct walker *walker, const struct unwind_target *target,
			  struct registers registers, uint64_t interrupt_pc)
{
	struct precise_state *state = &walker->precise;

	if (wins(state->votes_for_interrupt, state->votes_for_precise))
		return interrupt_pc;
	if (wins(state->votes_for_precise, state->votes_for_interrupt))
		return registers.pc;

	SCOPED(attempt_deinit)
	struct attempt early = attempt_from(walker, *target, registers, registers.pc);
	SCOPED(attempt_deinit)
	struct attempt late = attempt_from(walker, *target, registers, interrupt_pc);

	if (early.fit == FIT_CONFIRMED && late.fit == FIT_REJECTED) {
		state->votes_for_precise++;
		return registers.pc;
	}
	if (late.fit == FIT_CONFIRMED && early.fit == FIT_REJECTED) {
		state->votes_for_interrupt++;
		return interrupt_pc;
	}
	return have_same_callers(&early.frames, &late.frames) ? interrupt_pc : 0;
}

static bool may_be_later_call(struct walker *walker, const struct function *sampled,
			      const struct stack_frame *frame)
{
	uint64_t address = stack_frame_code(frame);
	struct function function;

	return !holds(sampled, address) && walker_find_function(walker, address, &function) &&
	       address - function.start < LONGEST_SKID &&
	       !branches_to(walker, &function, address, sampled, true);
}

// Before the interrupt came, the sampled function may have returned, and its caller may have called
// other functions. Their frames are on the stack, but they did not call the sampled one.
static void drop_later_calls(struct walker *walker, stack_frame_list *frames)
{
	struct function sampled;
	size_t later = 0;

	if (!walker_find_function(walker, walker->observed->sample.ip, &sampled))
		return;
	while (later < MAX_LATER_CALLS && later + 1 < frames->count &&
	       may_be_later_call(walker, &sampled, &frames->items[later]))
		later++;
	frames->count -= later;
	if (later)
		memmove(frames->items, frames->items + later,
			frames->count * sizeof(*frames->items));
}

// The gap goes between the innermost frame and its callers, as the innermost function may have
// returned before the stack was copied.
static void insert_gap(stack_frame_list *frames)
{
	vector_resize(frames, frames->count + 1);
	memmove(frames->items + 2, frames->items + 1, (frames->count - 2) * sizeof(*frames->items));
	frames->items[1] = (struct stack_frame){ .kind = STACK_FRAME_GAP };
}

static enum trace_root drop_stack(struct walker *walker, stack_frame_list *out)
{
	walker->precise.cut_stacks++;
	out->count = 0;
	return ROOT_UNWIND_FAILED;
}

enum trace_root precise_unwind(struct walker *walker, const struct unwind_target *target,
			       struct registers *registers, stack_frame_list *out)
{
	uint64_t interrupt_pc = walker->observed->sample.user.copy.interrupt_pc;
	uint64_t precise_pc = registers->pc;

	if (interrupt_pc && interrupt_pc != precise_pc)
		registers->pc = choose_pc(walker, target, *registers, interrupt_pc);
	if (!registers->pc)
		return drop_stack(walker, out);

	enum trace_root root = unwind_stack(target, *registers, out);

	if (registers->pc != precise_pc)
		drop_later_calls(walker, out);
	if (registers->pc == interrupt_pc || (out->count < 2 && root != ROOT_COMPLETE))
		return root;

	// Even where the registers agree with each other, the stack was copied later.
	enum fit fit = fit_of(walker, out->items, out->count, root);

	// A zero where a return address should be looks like the end of the stack.
	if (root == ROOT_COMPLETE && out->count < MIN_FRAMES && out->count &&
	    !vector_last(out)->is_thread_root)
		fit = FIT_REJECTED;
	if (fit == FIT_UNSURE && !interrupt_pc && out->count > 1)
		insert_gap(out);
	return fit == FIT_REJECTED ? drop_stack(walker, out) : root;
}
