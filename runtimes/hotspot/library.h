// runtimes/hotspot/library.h: what libjvm.so tells before it runs: its version, and where its
// variables are.
#pragma once

#include "runtimes/runtime.h"

enum {
	OLDEST_HOTSPOT = 11,
	NEWEST_HOTSPOT = 25,
};

enum jvm_variable {
	// Exported: two tables, and where the members of their entries lie.
	VAR_FIELDS,
	VAR_FIELD_STRIDE,
	VAR_FIELD_TYPE,
	VAR_FIELD_NAME,
	VAR_FIELD_OFFSET,
	VAR_FIELD_ADDRESS,
	VAR_TYPES,
	VAR_TYPE_STRIDE,
	VAR_TYPE_NAME,
	VAR_TYPE_SIZE,
	// A stripped library lacks the rest, and each version some of them.
	VAR_STUB_LIST,
	VAR_RETURN_BARRIER,
	VAR_TRAP_BLOB,
	VAR_OPTIMIZER_TRAP_BLOB,
	VAR_SWEEPS,
	VAR_MARKINGS,
	VAR_COUNT
};

struct jvm_library {
	unsigned version;
	uint64_t variables[VAR_COUNT]; // Addresses in the process, or 0.
};

bool jvm_library_is(const struct elf_file *file);
// Fails for a version or a kind of JVM that is not known.
MUST_USE struct error *jvm_library_read(const struct elf_file *file, uint64_t bias,
					struct jvm_library *out);
