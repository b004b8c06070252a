// unwind/cfi.h: finds the call frame information for an address of one binary, through libdw.
#pragma once

#include <elfutils/libdw.h>

#include "symbolize/binary.h"

// The owner sets the binary. The rest starts as zero, and is opened when first needed.
struct cfi {
	struct binary *binary;
	Dwarf_CFI *eh_frame, *unindexed;
	struct elf_file *unindexed_file;
	Dwarf *dwarf; // For .debug_frame.
	bool has_tried_eh_frame, has_tried_unindexed, has_tried_dwarf;
};

void cfi_deinit(struct cfi *cfi);
// By ELF address. The caller frees the result, which is NULL if there is no unwind data.
Dwarf_Frame *cfi_find(struct cfi *cfi, uint64_t address);

// Wraps an .eh_frame section in an ELF image, so that libdw can read it. May be NULL.
struct elf_file *cfi_image(uint16_t elf_machine, uint64_t section_address, struct bytes eh_frame);
