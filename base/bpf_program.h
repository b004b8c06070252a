// base/bpf_program.h: loads one of the BPF programs that are built into hwprof (mk/bpf.mk).
#pragma once

#include "base/bytes.h"

// A program or a map, and where its descriptor is to go.
struct bpf_wanted {
	const char *name;
	int *fd;
};

// Loads an ELF object, and gives the descriptors of a list that ends with a NULL name. Otherwise
// returns an errno: ENOEXEC if hwprof was built without the object, and EPERM if this user may not
// load it.
MUST_USE int bpf_program_load(struct bytes elf, const struct bpf_wanted *wanted);
