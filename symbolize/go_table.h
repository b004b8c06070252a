// symbolize/go_table.h: the table by which Go's runtime names and walks its own stacks. It
// survives stripping, and it knows what DWARF does not: where stacks end. Go 1.18 and later.
#pragma once

#include "symbolize/elf_file.h"
#include "symbolize/function.h"

// All zeros is an empty table. The bytes are the file's.
struct go_table {
	uint64_t text_start, function_count;
	struct bytes names, deltas, functions;
	unsigned instruction_size;
	bool has_start_lines;
};

struct go_frame {
	struct function function;
	bool is_root;
	bool switches_stacks; // So `size` may not lead to its caller's frame.
	int32_t size; // How far sp has moved since the function was entered; negative if not known.
};

struct go_table go_table_read(const struct elf_file *file);
// By ELF address. False unless it is in Go's code.
bool go_table_find(const struct go_table *table, uint64_t address, struct go_frame *out);
