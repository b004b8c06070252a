// symbolize/demangle.h: turns the name of a symbol into the one that its author wrote.
#pragma once

#include "base/guard.h"

enum demangle_detail {
	DEMANGLE_NAME, // ns::f<int>
	DEMANGLE_PARAMETERS, // ns::f<int>(int) const
};

bool looks_mangled(const char *symbol);
bool looks_like_rust(const char *symbol);

// Both of these treat each name in a folded one (folded_name.h).

// A copy without what a compiler appends to a part or variant of a function, as in foo.isra.0.cold.
char *demangle_stem(const char *symbol);

// Reads C++ and both of Rust's manglings, and keeps a trailing @plt. Any other name is copied, as
// is one that is too long, or that would take too long.
char *demangle(const char *symbol, enum demangle_detail detail);
