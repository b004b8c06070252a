// tests/fuzz/recipe.h: the trace target's input. Mutating a trace itself would only break its
// checksums, so the fuzzer mutates a recipe, from which a trace with right ones is made.
//
// A recipe is a byte that chooses a command, and then steps. A step starts with a byte that holds
// its kind above a table's number. Numbers are varints.
#pragma once

enum {
	STEP_KIND_SHIFT = 5,
	STEP_TABLE_MASK = (1 << STEP_KIND_SHIFT) - 1,
};

enum step_kind {
	STEP_ROW, // Each field: a number, text and a NUL, or a size and that many bytes.
	STEP_COLUMNS, // A number of rows, a size, and what a chunk holds once it is decompressed.
	STEP_SKIP_IDS, // How many.
	STEP_SEGMENT,
	STEP_TRACE, // Another one begins.
	STEP_VERBATIM, // All that follows goes into the file as it is.
};
