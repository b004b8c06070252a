// unwind/generated.h: what can be known about the frames of code that a JIT made.
#pragma once

#include "symbolize/function.h"
#include "unwind/rules.h"

// Where the code starts in a binary from generated_binary.
enum {
	GENERATED_CODE_ADDRESS = 0x1000
};

// Wraps a jitdump's .eh_frame in an ELF image, so that libdw can read it. May be NULL.
struct binary *generated_binary(const struct arch *arch, uint64_t code_size, struct bytes eh_frame);

// The rule at an address in code that is known by its name, or NULL.
const struct rule *generated_rule(const struct arch *arch, const struct function *function,
				  uint64_t address);
