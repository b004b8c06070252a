// symbolize/demangler.h: runs libiberty's demanglers within bounds on time, stack and output.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// False if it is no C++ or Rust symbol, if the name does not fit, or if it takes too long.
bool demangler_run(const char *symbol, bool with_parameters, char *out, size_t size);
