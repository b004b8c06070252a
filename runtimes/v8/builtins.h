// runtimes/v8/builtins.h: the code that V8 generated when node was built: the interpreter, inline
// caches, and functions such as Array.prototype.map. It lies in the file, without unwind data.
#pragma once

#include "symbolize/binary.h"
#include "unwind/analysis/listing.h"
#include "unwind/analysis/value.h"

enum v8_builtin {
	V8_NOT_BUILTIN,
	V8_BUILTIN_NAMED, // Any other with a name, which says what the time went into.
	V8_BUILTIN_UNNAMED,
	V8_BUILTIN_HANDLER, // It runs one bytecode.
	V8_BUILTIN_DISPATCH, // It enters or leaves a function.
};

struct builtin_range {
	uint64_t start, end;
	enum v8_builtin kind;
};

// The caller's registers in terms of the sampled ones.
struct builtin_rule {
	uint64_t key; // An address in the file.
	bool was_derived;
	enum step status;
	struct value return_address, fp;
};

struct v8_builtins {
	const struct elf_file *file; // Only to recognize it.
	uint64_t start, end;
	VECTOR(struct builtin_range) ranges; // Those that have names.
	struct listing listing;
	INTERN(struct builtin_rule) rules;
};

void v8_builtins_init(struct v8_builtins *builtins, struct binary *binary, const struct arch *arch);
void v8_builtins_deinit(struct v8_builtins *builtins);

// V8 may map them a second time, near its other code, so a mapping's own bias is needed.
enum v8_builtin v8_builtin_at(const struct v8_builtins *builtins, const struct code *code,
			      uint64_t address);
// For the sampled frame. STEP_UNSUPPORTED leaves it to the unwinder's own analysis.
enum step v8_builtin_step(struct v8_builtins *builtins, const struct unwind_target *target,
			  const struct code *code, struct registers *registers);
