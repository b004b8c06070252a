// runtimes/v8/layout.h: where one build of V8 keeps things. Most of it comes from the v8dbg_
// symbols that node exports for debuggers, and the rest from a table of the versions that were
// tried.
#pragma once

#include "base/error.h"
#include "symbolize/elf_file.h"

// The kinds of object that are read.
enum v8_type {
	V8_BYTECODE,
	V8_BYTES,
	V8_CODE,
	V8_DEBUG_INFO,
	V8_INSTRUCTIONS, // The object that holds machine code. Until node 20 it is the Code itself.
	V8_INTERPRETER_DATA,
	V8_MAP,
	V8_ODDBALL,
	V8_SCOPE_INFO,
	V8_SCRIPT,
	V8_SHARED, // A SharedFunctionInfo: what all closures of a function have in common.
	V8_SHARED_WRAPPER,
	V8_TRUSTED_BYTES,
	V8_TYPE_COUNT
};

// Offsets within objects that the symbols of some version leave out.
struct v8_version {
	int32_t major, minor;
	uint8_t shared_name, shared_script, shared_literal_id;
	uint8_t bytecode_positions;
	uint8_t code_data, code_positions, code_instructions, code_flags, code_size;
	uint8_t deopt_literals; // An index in the array of optimized code's data.
	uint8_t safepoint_count; // In a safepoint table.
	bool has_fixed_scope_position; // In a ScopeInfo, whose flags are then no small integer.
	// For each opcode in Maglev's descriptions of frames, a digit: its number of operands. NULL
	// where node has no Maglev.
	const char *operand_counts;
};

// In the array of optimized code's data, these lie so far after its literals.
enum {
	V8_AFTER_LITERALS_SHARED = 4,
	V8_AFTER_LITERALS_CALLS = 5,
	V8_AFTER_LITERALS_EXITS_START = 6,
	V8_AFTER_LITERALS_EXITS = 9,
};

enum {
	V8_OPERAND_SCALES = 3,
	V8_MAX_OPCODES = 256,
};

struct v8_layout {
	struct v8_version version;
	int32_t types[V8_TYPE_COUNT]; // Instance types; 0 for one that this version lacks.
	int32_t closure_shared, bytecode_header, instructions_header;
	int32_t baseline_kind; // The optimizing compilers' kinds of code follow it.
	int32_t closure_register, bytecode_register, offset_register; // As DWARF numbers them.
	// The size of each bytecode. All zero in a stripped build that does not export them.
	uint8_t bytecode_sizes[V8_OPERAND_SCALES][V8_MAX_OPCODES];
};

bool v8_is_in(const struct elf_file *file);
// The error names the version, or what is unusual about the build.
MUST_USE struct error *v8_layout_read(const struct elf_file *file, struct v8_layout *out);
