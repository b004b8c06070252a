// report/annotate/disassembler.h: machine code as text, for x86 and aarch64.
#pragma once

#include "base/bytes.h"
#include "base/error.h"

struct decoded {
	size_t size; // 0 if even the size is unknown.
	char text[200]; // Empty if the instruction is not known.
	uint64_t target; // Of a direct call or jump, or 0.
	uint64_t slot; // The fixed address from which an indirect one loads its target, or 0.
};

struct disassembler;

// `machine` is an ELF header's.
MUST_USE struct error *disassembler_create(unsigned machine, struct disassembler **out);
void disassembler_destroy(struct disassembler *disassembler);
DEFINE_AUTO(struct disassembler *, disassembler_destroy);

struct decoded disassemble(struct disassembler *disassembler, struct bytes code, uint64_t address);
