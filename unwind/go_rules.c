#include "unwind/go_rules.h"

#include <string.h>

enum {
	WORD = 8,
	MAX_FRAME_SIZE = 1 << 30,
};

static bool is_named(const struct go_frame *frame, const char *name)
{
	return strcmp(frame->function.name, name) == 0;
}

// A signal handler makes it look as if the interrupted instruction had called these.
static bool is_injected(const struct go_frame *frame)
{
	return is_named(frame, "runtime.asyncPreempt") || is_named(frame, "runtime.sigpanic");
}

static bool ends_stack(const struct go_frame *frame, bool is_return)
{
	// What mcall calls is the scheduler, which works for no goroutine.
	if (is_named(frame, "runtime.mcall"))
		return is_return;
	// Go's own tracebacks stop at its signal handler, but the kernel's frame leads on.
	return frame->is_root && !is_named(frame, "runtime.sigtramp");
}

static enum go_role role_of(const struct go_frame *frame)
{
	static const struct {
		const char *name;
		enum go_role role;
	} roles[] = {
		{ "runtime.systemstack", GO_ROLE_SYSTEM_STACK },
		{ "runtime.asmcgocall", GO_ROLE_C_CALL },
		{ "runtime.morestack", GO_ROLE_MORE_STACK },
		{ "runtime.nanotime1", GO_ROLE_MOVES_SP },
		{ "runtime.walltime", GO_ROLE_MOVES_SP },
		{ "runtime.vgetrandom1", GO_ROLE_MOVES_SP },
		{ "runtime.callCgoMmap", GO_ROLE_MOVES_SP },
		{ "runtime.callCgoMunmap", GO_ROLE_MOVES_SP },
		{ "runtime.callCgoSigaction", GO_ROLE_MOVES_SP },
		{ "time.now", GO_ROLE_MOVES_SP },
		{ "runtime.goschedImpl", GO_ROLE_SCHEDULER },
		{ "runtime.preemptPark", GO_ROLE_SCHEDULER },
	};

	for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
		if (is_named(frame, roles[i].name))
			return roles[i].role;
	}
	return frame->switches_stacks ? GO_ROLE_OPAQUE : GO_ROLE_NONE;
}

// Whether the next instruction is one of the few that run in a frame while rbp is the caller's.
static bool is_x86_frame_edge(struct code_cache *cache, uint64_t address)
{
	enum {
		POP_RBP = 0x5d
	};
	uint8_t code[8] = { 0 };

	code_cache_read(cache, address, code, sizeof(code));
	bool is_rbp_and_stack = (code[2] & 0x3f) == 0x2c && code[3] == 0x24; // %rbp and N(%rsp)
	bool saves_or_sets_rbp = (code[1] == 0x89 || code[1] == 0x8d) && is_rbp_and_stack;
	bool copies_rsp = code[1] == 0x89 && code[2] == 0xe5;
	// Before Go 1.21 rbp is restored first. A frame of 128 bytes is freed by `sub $-128`.
	bool is_short = code[1] == 0x83;
	bool raises_rsp = (is_short || code[1] == 0x81) &&
			  (code[2] == 0xc4 || (is_short && code[2] == 0xec && code[3] == 0x80));
	bool pops_next = code[is_short ? 4 : 7] == POP_RBP;

	return code[0] == 0x48 && (saves_or_sets_rbp || copies_rsp || (raises_rsp && !pops_next));
}

// On Arm the frame pointer changes within two instructions of sp.
static bool is_arm_frame_edge(const struct go_table *table, uint64_t address, int32_t size)
{
	for (uint64_t near = address - 2 * sizeof(uint32_t); near != address + 3 * sizeof(uint32_t);
	     near += sizeof(uint32_t)) {
		struct go_frame frame;

		if (!go_table_find(table, near, &frame) || frame.size != size)
			return true;
	}
	return false;
}

// Go's functions keep no register for their callers but the frame pointer.
static void set_offsets(const struct arch *arch, int32_t size, struct rule *rule)
{
	// A link register is saved at the bottom of the frame, if there is one.
	int32_t link_slot = size ? -size : SLOT_UNCHANGED;
	int32_t return_slot = arch->has_link_register ? link_slot : -WORD;

	rule->cfa_register = arch->sp;
	rule->cfa_offset = size + (arch->has_link_register ? 0 : WORD);
	for (unsigned i = 0; i < arch->preserved_count; i++) {
		rule->slots[i] = SLOT_UNCHANGED;
		if (arch->preserved[i] == arch->return_address)
			rule->slots[i] = return_slot;
		if (arch->preserved[i] == arch->fp && rule->has_frame_record)
			rule->slots[i] = return_slot - WORD;
	}
}

bool go_rules_find(const struct go_table *table, struct code_cache *code, const struct arch *arch,
		   uint64_t address, bool is_return, struct rule *rule)
{
	struct go_frame frame;

	if (!go_table_find(table, address - is_return, &frame))
		return false;
	if (ends_stack(&frame, is_return)) {
		rule->kind = RULE_ROOT;
		return true;
	}
	// On Arm the handler also pushes the link register, which no rule here describes.
	if (arch->has_link_register && is_injected(&frame)) {
		rule->kind = RULE_NO_DATA;
		return true;
	}
	if (frame.size < 0 || frame.size > MAX_FRAME_SIZE)
		return false;
	rule->go_role = role_of(&frame);
	rule->is_signal_frame = is_injected(&frame);
	rule->has_frame_record =
		frame.size &&
		(is_return ||
		 !(arch->has_link_register ? is_arm_frame_edge(table, address, frame.size)
					   : is_x86_frame_edge(code, address)));
	rule->kind = frame.switches_stacks ? RULE_GO_SWITCH : RULE_OFFSETS;
	set_offsets(arch, frame.size, rule);
	// Whether an interrupted function has switched yet shows only in what is found at sp.
	if (frame.switches_stacks && !is_return)
		rule->caller_check = CALLER_CHECK_GO_SWITCH;
	return true;
}

bool go_rules_leads_to_switch(const struct go_table *table, uint64_t callee)
{
	struct go_frame frame;

	// These two jump to the function that switches.
	return go_table_find(table, callee, &frame) &&
	       (frame.switches_stacks || is_named(&frame, "runtime.gogo") ||
		is_named(&frame, "runtime.morestack_noctxt"));
}
