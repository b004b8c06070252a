// runtimes/v8/builtins.h: the code that V8 generated when node was built: the interpreter, inline
// caches, and functions such as Array.prototype.map. It lies in the file, without unwind data.
#pragma once

#include "symbolize/binary.h"
#include "unwind/target.h"

enum v8_builtin {
	V8_NOT_BUILTIN,
	V8_BUILTIN_NAMED, // It has a name, and is neither of the last two kinds.
	V8_BUILTIN_UNNAMED,
	V8_BUILTIN_HANDLER, // It runs one bytecode.
	V8_BUILTIN_DISPATCH, // It enters or leaves a function.
};

struct builtin_range {
	uint64_t start, end;
	enum v8_builtin kind;
};

struct v8_builtins {
	const struct elf_file *file; // Only to recognize it.
	uint64_t start, end;
	struct function gc; // The native function behind gc().
	VECTOR(struct builtin_range) ranges; // Those that have names.
};

void v8_builtins_init(struct v8_builtins *builtins, struct binary *binary);
void v8_builtins_deinit(struct v8_builtins *builtins);

// V8 may map them a second time, near its other code, so a mapping's own bias is needed.
enum v8_builtin v8_builtin_at(const struct v8_builtins *builtins, const struct code *code,
			      uint64_t address);
bool v8_is_in_gc_call(const struct v8_builtins *builtins, const struct code *code,
		      uint64_t address);
