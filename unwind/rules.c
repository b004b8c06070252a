// How a rule is made. Signal trampolines are recognised by their bytes, and Go's code by its own
// table. For all else libdw evaluates the unwind data (.eh_frame, or else .debug_frame). Nearly
// always the result is "the CFA is a register plus a constant, and these registers are saved around
// it", which fits a few words; anything else keeps libdw's answer, to be evaluated at each use.
// For code without unwind data, the rule is derived from the instructions (unwind/analysis/).
//
// A binary has only a few hundred different rules, so each address keeps just the id of one.
#include "unwind/rules.h"

#include <dwarf.h>
#include <string.h>
#include <sys/param.h>

#include "unwind/analysis/analysis.h"
#include "unwind/caller_check.h"
#include "unwind/cfi.h"
#include "unwind/cfi_check.h"
#include "unwind/code_cache.h"
#include "unwind/fibers.h"
#include "unwind/go_rules.h"
#include "unwind/target.h"

enum {
	MAX_EDGE_SIZE = 128, // Of a prologue or an epilogue.
	CLONE_REACH = 16, // From the system call to where the unwind data resumes.
	MAX_ADDRESSES = 1 << 17, // Then the cache starts again, which bounds its memory.
};

struct distinct_rule {
	struct rule key;
};

struct distinct_derived_rule {
	struct derived_rule key;
	struct derived_rule *copy; // It stays where it is.
};

struct checked_call {
	struct {
		uint64_t return_address, address;
	} key;
	bool may_reach;
};

struct rule_at {
	uint64_t key; // The address, doubled, plus 1 for a return address.
	uint32_t rule;
};

struct frame_pointer_at {
	uint64_t key; // As in rule_at.
	int32_t offset;
	bool is_known;
};

struct rules {
	struct binary *binary;
	const struct arch *arch;
	struct cfi cfi;
	struct code_cache code;
	INTERN(struct distinct_rule) distinct;
	INTERN(struct rule_at) by_address, analyzed;
	INTERN(struct distinct_derived_rule) derived;
	INTERN(struct checked_call) calls;
	INTERN(struct frame_pointer_at) frame_pointers;
	struct flow_graph graph;
};

struct rules *rules_create(struct binary *binary, const struct arch *arch)
{
	struct rules *rules = mem_zalloc(sizeof(*rules));

	rules->binary = binary;
	rules->arch = arch;
	rules->code.file = binary->file;
	rules->cfi.binary = binary;
	rules->graph.listing =
		(struct listing){ arch, binary, .read = code_cache_read, .context = &rules->code };
	return rules;
}

static void forget_rules(struct rules *rules)
{
	vector_each (rule, &rules->distinct)
		free(rule->key.frame);
	intern_free(&rules->distinct);
	intern_free(&rules->by_address);
	intern_free(&rules->analyzed);
	intern_free(&rules->frame_pointers);
	vector_each (rule, &rules->derived)
		free(rule->copy);
	intern_free(&rules->derived);
}

void rules_destroy(struct rules *rules)
{
	if (!rules)
		return;
	forget_rules(rules);
	intern_free(&rules->calls);
	flow_deinit(&rules->graph);
	code_cache_clear(&rules->code);
	cfi_deinit(&rules->cfi);
	free(rules);
}

const struct elf_file *rules_file(const struct rules *rules)
{
	return rules->binary->file;
}

static bool fits_slot(int64_t offset)
{
	return offset > SLOT_UNCHANGED && offset <= INT32_MAX;
}

static bool reduce_register(Dwarf_Frame *frame, unsigned number, int32_t *slot)
{
	Dwarf_Op storage[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, storage, &ops, &count))
		return false;
	// libdw calls some registers undefined that the unwind data only does not mention.
	*slot = SLOT_UNCHANGED;
	if (!count)
		return true;
	int64_t offset = count == 2 ? (int64_t)ops[1].number : 0;

	*slot = offset;
	return ops[0].atom == DW_OP_call_frame_cfa && fits_slot(offset) &&
	       (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst));
}

// Whether the caller's sp is the CFA, as it is everywhere but in code that switches stacks.
static bool sp_is_cfa(Dwarf_Frame *frame, const struct arch *arch)
{
	Dwarf_Op storage[3], *ops;
	size_t count;

	return dwarf_frame_register(frame, arch->sp, storage, &ops, &count) == 0 &&
	       (!count || (count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
			   ops[1].atom == DW_OP_stack_value));
}

static bool reduce_to_offsets(Dwarf_Frame *frame, const struct arch *arch, struct rule *rule)
{
	Dwarf_Op *cfa;
	size_t count;

	if (dwarf_frame_cfa(frame, &cfa, &count) || count != 1 || cfa->atom != DW_OP_bregx ||
	    cfa->number >= arch->register_count || !fits_slot(cfa->number2))
		return false;
	rule->cfa_register = cfa->number;
	rule->cfa_offset = cfa->number2;
	for (unsigned i = 0; i < arch->preserved_count; i++) {
		if (!reduce_register(frame, arch->preserved[i], &rule->slots[i]))
			return false;
	}
	return sp_is_cfa(frame, arch);
}

static bool is_undefined(Dwarf_Frame *frame, int number)
{
	Dwarf_Op storage[3], *ops;
	size_t count;

	return dwarf_frame_register(frame, number, storage, &ops, &count) == 0 && !count && ops;
}

static void reduce(Dwarf_Frame *taken, const struct arch *arch, struct rule *rule)
{
	AUTO(free) Dwarf_Frame *frame = taken;
	int return_address = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal_frame);

	if (is_undefined(frame, return_address)) {
		rule->kind = RULE_ROOT;
	} else if (!rule->is_signal_frame && return_address == (int)arch->return_address &&
		   reduce_to_offsets(frame, arch, rule)) {
		rule->kind = RULE_OFFSETS;
	} else {
		rule->kind = RULE_EXPRESSIONS;
		rule->frame = TAKE(frame);
	}
}

static void derive(struct rules *rules, uint64_t address, bool is_return, struct rule *rule)
{
	struct paths_result result = analysis_derive(&rules->graph, 0, address, is_return);

	if (result.verdict == PATHS_NEW_THREAD)
		rule->kind = RULE_ROOT;
	if (result.verdict != PATHS_AGREE)
		return;
	struct distinct_derived_rule *distinct = intern_item(&rules->derived, result.rule);

	if (!distinct->copy)
		distinct->copy = mem_copy(&result.rule, sizeof(result.rule));
	rule->derived = distinct->copy;
}

static bool follows_clone(struct rules *rules, uint64_t address)
{
	uint8_t code[CLONE_REACH];
	size_t size = code_cache_read(&rules->code, address - sizeof(code), code, sizeof(code));

	return rules->arch->follows_clone &&
	       rules->arch->follows_clone((struct bytes){ code, size });
}

static void fix_up(struct rules *rules, uint64_t rule_start, uint64_t address, bool is_return,
		   struct rule *rule)
{
	uint8_t code[MAX_EDGE_SIZE + sizeof(uint64_t)];
	size_t back = MIN(address - rule_start, MAX_EDGE_SIZE);
	size_t size = code_cache_read(&rules->code, address - back, code, sizeof(code));
	struct code_window window = { .before = { code, 0 }, .after = { code, 0 } };

	if (!is_return && size > back)
		window = (struct code_window){ .before = { code, back },
					       .after = { code + back, size - back } };
	rules->arch->fix_up_rule(&window, rule);
}

static bool is_sigreturn(struct rules *rules, uint64_t address)
{
	uint8_t code[16];
	size_t size = code_cache_read(&rules->code, address, code, rules->arch->sigreturn.size);

	return bytes_equal((struct bytes){ code, size }, rules->arch->sigreturn);
}

static bool is_just_after_sigreturn(struct rules *rules, uint64_t address)
{
	struct function function;

	return is_sigreturn(rules, address - rules->arch->sigreturn.size) &&
	       !(binary_find_function(rules->binary, address, &function) &&
		 function.start == address);
}

static void inspect_return_address(struct rules *rules, uint64_t address, struct rule *rule)
{
	uint8_t code[MAX_CALL_SIZE];
	size_t size = code_cache_read(&rules->code, address - sizeof(code), code, sizeof(code));

	rule->was_called =
		size == sizeof(code) && rules->arch->ends_with_call((struct bytes){ code, size });
	rule->is_synthetic_return = !rule->was_called && fiber_is_base(rules->binary, address);
}

static struct rule make_rule(struct rules *rules, uint64_t address, bool is_return)
{
	struct rule rule = { 0 };

	if (is_return)
		inspect_return_address(rules, address, &rule);
	if (!rule.was_called && is_sigreturn(rules, address))
		return (struct rule){ .kind = RULE_SIGRETURN, .is_signal_frame = true };
	if (!is_return && is_just_after_sigreturn(rules, address))
		return (struct rule){ .kind = RULE_SIGRETURN,
				      .is_signal_frame = true,
				      .is_past_end = true };

	if (!rule.is_synthetic_return &&
	    go_rules_find(&rules->binary->go, &rules->code, rules->arch, address, is_return, &rule))
		return rule;

	Dwarf_Frame *frame =
		rule.is_synthetic_return ? NULL : cfi_find(&rules->cfi, address - is_return);

	if (frame) {
		Dwarf_Addr start;

		dwarf_frame_info(frame, &start, NULL, NULL);
		reduce(frame, rules->arch, &rule);
		if (rule.kind == RULE_OFFSETS && rules->arch->fix_up_rule)
			fix_up(rules, start, address, is_return, &rule);
		if (rule.kind == RULE_OFFSETS &&
		    cfi_check_misses_sp_change(&rules->code, rules->arch, &rule, start, address))
			rule.kind = RULE_NO_DATA;
	} else if (rule.is_synthetic_return ||
		   binary_is_entry_code(rules->binary, address - is_return)) {
		rule.kind = RULE_ROOT;
	} else {
		rule.kind = RULE_NO_DATA;
		if (!is_return && follows_clone(rules, address))
			rule.no_data = NO_DATA_AFTER_CLONE;
	}
	if (rule.kind == RULE_NO_DATA && (!is_return || rule.was_called))
		derive(rules, address, is_return, &rule);
	fiber_adapt_rule(rules->binary, address - is_return, &rule);
	rule.caller_check = caller_check_for(rules->binary, address - is_return);
	return rule;
}

const struct rule *rules_find(struct rules *rules, uint64_t address, bool is_return)
{
	if (rules->by_address.count >= MAX_ADDRESSES)
		forget_rules(rules);
	size_t known = rules->by_address.count;
	struct rule_at *at = intern_item(&rules->by_address, address << 1 | is_return);

	if (rules->by_address.count > known)
		at->rule = intern_id(&rules->distinct, make_rule(rules, address, is_return));
	return &rules->distinct.items[at->rule].key;
}

const struct rule *rules_analyze(struct rules *rules, uint64_t address, bool is_return)
{
	size_t known = rules->analyzed.count;
	struct rule_at *at = intern_item(&rules->analyzed, address << 1 | is_return);

	if (rules->analyzed.count > known) {
		struct rule rule = { .kind = RULE_NO_DATA };

		derive(rules, address, is_return, &rule);
		at->rule = intern_id(&rules->distinct, rule);
	}
	const struct rule *rule = &rules->distinct.items[at->rule].key;

	return rule->derived ? rule : NULL;
}

bool rules_find_frame_pointer(struct rules *rules, uint64_t address, bool is_return, int32_t *out)
{
	size_t known = rules->frame_pointers.count;
	struct frame_pointer_at *at = intern_item(&rules->frame_pointers, address << 1 | is_return);

	if (rules->frame_pointers.count > known)
		at->is_known =
			analysis_frame_pointer(&rules->graph, address, is_return, &at->offset);
	*out = at->offset;
	return at->is_known;
}

bool rules_find_function(struct rules *rules, uint64_t address, struct function *out)
{
	return analysis_find_function(&rules->graph, address, out);
}

bool rules_call_may_reach(struct rules *rules, uint64_t return_address, uint64_t address)
{
	if (rules->calls.count >= MAX_ADDRESSES)
		intern_free(&rules->calls);
	size_t known = rules->calls.count;
	struct checked_call *call = intern_item(&rules->calls, { return_address, address });

	if (rules->calls.count > known)
		call->may_reach = analysis_call_may_reach(&rules->graph, return_address, address);
	return call->may_reach;
}

bool rules_reject_caller(struct rules *rules, uint64_t return_address,
			 enum caller_check caller_check)
{
	return caller_check_rejects(rules->binary, rules->arch, return_address, caller_check);
}
