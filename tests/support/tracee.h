// tests/support/tracee.h: a process that a test has stopped with ptrace, as the unwinder sees it.
#pragma once

#include <sys/types.h>

#include "unwind/rules.h"
#include "unwind/target.h"

struct tracee_image {
	uint64_t start, end, offset;
	struct binary *binary; // NULL for generated code.
	struct rules *rules;
};

struct tracee {
	pid_t pid;
	bool hides_unwind_data; // As elf_without_unwind_data, for every file.
	VECTOR(struct tracee_image) images;
	struct generated_rules *generated_rules;
	struct registers registers;
	uint8_t stack[1 << 16];
};

// A copy of an ELF file that has lost its unwind data, its local symbols and its debug file.
struct elf_file *elf_without_unwind_data(const char *path);

void tracee_read_maps(struct tracee *tracee);
// Refreshes the registers and the copy of the stack.
struct unwind_target tracee_sample(struct tracee *tracee);
const char *tracee_name(const struct tracee *tracee, uint64_t address); // As "main+0x1c".
void tracee_kill(struct tracee *tracee);
