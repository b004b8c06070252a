// symbolize/unwind_entries.h: the extents of functions according to .eh_frame, which survives
// stripping. They keep nameless code apart from its named neighbours.
#pragma once

#include "symbolize/elf_file.h"

struct unwind_entry {
	uint64_t start, end;
};

typedef VECTOR(struct unwind_entry) unwind_entry_list;

void unwind_entries_read(const struct elf_file *file, unwind_entry_list *out);

// Gives the entry that holds the address and returns true, or else the gap that it lies in.
bool unwind_entries_find(const unwind_entry_list *entries, uint64_t address,
			 struct unwind_entry *out);
