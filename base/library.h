// base/library.h: loads a shared library at its first use. Linking it instead would make every
// start of hwprof pay for its relocations.
//
//	#define ZLIB_FUNCTIONS(F) F(deflate) F(deflateEnd)
//	DEFINE_LIBRARY(zlib, "libz.so.1", ZLIB_FUNCTIONS);
//
// defines `struct zlib`, which has a pointer of the right type for each function, and zlib_load().
// The library stays loaded unless its `handle` is passed to library_unload.
#pragma once

#include "base/error.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are being declared.
#define LIBRARY_MEMBER(function) typeof(function) *function;
#define LIBRARY_SYMBOL(function) { #function, &out->function },

#define DEFINE_LIBRARY(name, file, FUNCTIONS)                                          \
	struct name {                                                                  \
		void *handle;                                                          \
		FUNCTIONS(LIBRARY_MEMBER)                                              \
	};                                                                             \
	MUST_USE static struct error *name##_load(struct name *out)                    \
	{                                                                              \
		const struct library_symbol symbols[] = { FUNCTIONS(LIBRARY_SYMBOL) }; \
		return library_load(file, symbols, ARRAY_SIZE(symbols), &out->handle); \
	}                                                                              \
	struct swallow_semicolon
// NOLINTEND(bugprone-macro-parentheses)

struct library_symbol {
	const char *name;
	void *pointer; // The address of the function pointer to set.
};

// Fails, and sets *handle to NULL, if the library or any of the symbols is missing.
MUST_USE struct error *library_load(const char *file, const struct library_symbol *symbols,
				    size_t count, void **handle);
void library_unload(void *handle); // Accepts NULL.
