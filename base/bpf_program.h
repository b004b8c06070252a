// base/bpf_program.h: loads one of the BPF programs that are built into hwprof (mk/bpf.mk).
#pragma once

#include "base/bytes.h"

// Loads an ELF object that has one program. Gives its descriptor, and those of the maps named in
// `map_names`, which ends with NULL. Otherwise returns an errno: ENOEXEC if hwprof was built
// without the object, and EPERM if this user may not load it.
MUST_USE int bpf_program_load(struct bytes elf, const char *const *map_names, int *program,
			      int *maps);
