// unwind/arch.h: all that the unwinder knows about an instruction set.
// Registers go by their DWARF numbers.
#pragma once

#include "base/bytes.h"

enum {
	MAX_REGISTERS = 33,
	MAX_PRESERVED = 12,
	MAX_CALL_SIZE = 7
};

struct registers {
	uint64_t pc;
	uint64_t known; // A bit for each value.
	uint64_t value[MAX_REGISTERS];
};

static inline bool registers_have(const struct registers *registers, uint64_t number)
{
	return number < MAX_REGISTERS && registers->known >> number & 1;
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
	registers->value[number] = value;
	registers->known |= UINT64_C(1) << number;
}

static inline void registers_forget(struct registers *registers, unsigned number)
{
	registers->known &= ~(UINT64_C(1) << number);
}

// The instructions around an address.
struct code_window {
	struct bytes before, after;
};

struct decoder_type;
struct rule;

struct arch {
	const char *name; // As `uname -m` gives it.
	uint16_t elf_machine;
	unsigned register_count, sp, fp;
	// The registers of a system call.
	unsigned system_call_number, result, first_argument, third_argument;
	uint16_t clone_calls[2], exit_calls[2]; // The numbers of those that start and end threads.
	unsigned return_address; // A real register only if has_link_register.
	bool has_link_register;
	// What a caller can rely on after a call, and last the return address.
	uint8_t preserved[MAX_PRESERVED];
	unsigned preserved_count;

	// perf_event's registers: the ones to ask for, and the DWARF number of each that may come.
	uint64_t perf_mask;
	unsigned perf_pc;
	int8_t from_perf[MAX_REGISTERS]; // -1 for one that unwinding has no use for.

	// The code that returns from a signal handler, and where above sp it finds each register.
	struct bytes sigreturn;
	uint16_t signal_pc, signal_slots[MAX_REGISTERS];

	uint64_t (*strip_signature)(uint64_t return_address);
	bool (*ends_with_call)(struct bytes code);
	// Gives the distance from the end of the call to its target.
	bool (*ends_with_direct_call)(struct bytes code, int32_t *distance);
	const struct decoder_type *decoder;

	// These may be NULL.
	// Whether the code, which has no unwind data, has just made a clone system call.
	bool (*follows_clone)(struct bytes before);
	// Corrects a rule of offsets where unwind data is known to be wrong. `before` reaches back
	// no further than the rule holds, and both sides are empty at a return address.
	void (*fix_up_rule)(const struct code_window *code, struct rule *rule);
	// Within the trampoline through which CPython calls a function. NULL for an unknown size.
	const struct rule *(*trampoline_rule)(uint64_t size, uint64_t offset);
};

extern const struct arch arch_x86_64, arch_aarch64;

#if defined(__x86_64__)
#define ARCH_NATIVE arch_x86_64
#elif defined(__aarch64__)
#define ARCH_NATIVE arch_aarch64
#else
#error "hwprof unwinds x86-64 and aarch64 only"
#endif
