// runtimes/python/build.h: recognises CPython in an executable or a library, and works out its
// layout. The file may come from anyone.
#pragma once

#include "runtimes/python/layout.h"
#include "symbolize/elf_file.h"

#define PYTHON_EVAL_LOOP "_PyEval_EvalFrameDefault"

bool python_is_in(const struct elf_file *file); // Of whatever version.
// The result has the address in the file. An error names the version or the build that is unknown.
MUST_USE struct error *python_build_read(const struct elf_file *file, struct python_target *out);
