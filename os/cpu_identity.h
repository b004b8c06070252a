// os/cpu_identity.h: which model of CPU this machine has.
#pragma once

#include <stdbool.h>

enum cpu_maker {
	MAKER_INTEL = 0, // The x86 ones are Linux's numbers.
	MAKER_AMD = 2,
	MAKER_ARM = 0x41,
	MAKER_AMPERE = 0xc0,
};

struct cpu_identity {
	unsigned long maker, family, model; // Arm has no family, and calls the model a part.
	unsigned long revision; // x86's stepping, or Arm's variant times 16 plus its revision.
	bool is_arm;
};

bool cpu_identify(struct cpu_identity *out); // False if the kernel does not say.
// As event lists name it: "GenuineIntel-6-8F-8", or on Arm "0x00000000410fd0c0".
char *cpu_identity_text(const struct cpu_identity *cpu);
