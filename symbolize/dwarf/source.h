// symbolize/dwarf/source.h: from DWARF, the source lines and inlined functions at many addresses.
//
// Addresses are resolved as a sorted batch, so that each compilation unit is walked once. A unit
// claims the addresses within its ranges. The walk then descends into each function and inlined
// call that covers one of them, and the chain of these scopes becomes the address's levels. The
// innermost level gets its line from the line table, and each outer one from the call site of the
// next.
#pragma once

#include "base/strings.h"
#include "symbolize/build_files.h"

enum {
	MAX_SOURCE_LEVELS = 256
};

// Texts are ids in the batch's strings. Whatever is not known is 0.
struct source_level {
	uint32_t function; // As a symbol table would have it, so perhaps mangled.
	uint32_t file, line; // Of the instruction, or of the call that the next level stands for.
};

struct source_query {
	uint64_t address; // An ELF address within the instruction.
	uint32_t first, count; // Its levels: the real function, then what that inlined, and so on.
};

struct source_batch {
	VECTOR(struct source_query) queries; // By rising address, each address once.
	bool with_lines; // Otherwise line tables stay unread, which is much quicker.
	struct strings *strings;
	VECTOR(struct source_level) levels;
};

// Answers every query that the build's debug data covers.
void source_resolve(struct build_files *files, struct source_batch *batch);
void source_batch_deinit(struct source_batch *batch);
