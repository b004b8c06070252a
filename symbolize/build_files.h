// symbolize/build_files.h: finds, at report time, the files of the very build that was recorded.
// A path in a trace is only a hint: a file is used only if its content hash or build id matches.
#pragma once

#include <elfutils/libdw.h>

#include "base/diagnostics.h"
#include "symbolize/debuginfod.h"
#include "symbolize/elf_file.h"

struct build {
	const char *path;
	struct bytes build_id, content_hash; // Either may be empty.
};

struct build_search {
	const char *symfs; // A folder that stands for the recording machine's `/`, or NULL.
	const struct diagnostics *diagnostics;
	struct debuginfod_state *debuginfod; // To search for several builds; or NULL.
};

struct build_files;

// Never NULL. Each file is searched for at its first use. Borrows both arguments' strings.
struct build_files *build_files_create(const struct build *build,
				       const struct build_search *search);
void build_files_destroy(struct build_files *files);
DEFINE_AUTO(struct build_files *, build_files_destroy);

// Each lends its result, which is NULL if there is none.
const struct elf_file *build_files_binary(struct build_files *files);
// From the binary or its debug file, with any dwz supplement attached.
Dwarf *build_files_dwarf(struct build_files *files);
struct elf_file *build_files_debug_file(struct build_files *files); // The one that has that DWARF.
// The DIE of the split unit (.dwo) behind a skeleton unit. False, with a note, if it is missing.
bool build_files_split_unit(struct build_files *files, Dwarf_CU *skeleton, Dwarf_Die *out);
