// base/memory.h: allocation that cannot fail. Running out of memory ends the program, so a size
// that came from a file must be checked against a limit first.
#pragma once

#include <stdarg.h>
#include <stdlib.h>

#include "base/guard.h"

// Called, on any thread, when memory has run out. cli/ defines it to tell the user and exit. In a
// program that does not define it, such as a test, it aborts.
_Noreturn void mem_exhausted(void);
// For what a library has allocated: returns it, or calls mem_exhausted if it is NULL.
__attribute__((returns_nonnull)) void *mem_check(void *memory);

// Makes the heap use huge pages, which saves page faults and TLB misses in large tables.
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
