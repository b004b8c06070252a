// base/memory.h: allocation that cannot fail. Running out of memory aborts, so a size that came
// from a file must be checked against a limit first.
#pragma once

#include <stdarg.h>
#include <stdlib.h>

#include "base/guard.h"

// Has the heap use huge pages, which spare large tables their page faults and TLB misses.
void mem_expect_large_tables(void);

void *mem_zalloc(size_t size);
void *mem_array(size_t count, size_t item_size); // Zeroed.
void *mem_resize(void *items, size_t count, size_t item_size);
void *mem_copy(const void *data, size_t size); // Appends a NUL, so that text stays a string.
char *mem_strdup(const char *text);
PRINTF_LIKE(1) char *mem_printf(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *mem_vprintf(const char *format, va_list arguments);

// Formats the variable arguments of the calling function, into memory that it then owns.
#define FORMATTED(format)                                     \
	({                                                    \
		va_list arguments;                            \
		va_start(arguments, format);                  \
		char *text_ = mem_vprintf(format, arguments); \
		va_end(arguments);                            \
		text_;                                        \
	})

// For AUTO(free), on a pointer of any type.
static inline void auto_free(void *address_of_pointer)
{
	free(*(void **)address_of_pointer);
}
