// symbolize/kernel.h: names in the kernel, from kallsyms.
//
// The kernel generates /proc/kallsyms as it is read, which is slow. So it is read only as far as
// the highest address asked for, and where BPF is allowed most addresses are looked up through
// kernel_query.h instead.
#pragma once

#include "base/error.h"
#include "symbolize/function.h"

struct kernel_symbols;

// Fails, with the remedy, where the kernel hides its addresses from this user.
MUST_USE struct error *kernel_symbols_open(const char *path, struct kernel_symbols **out);
// The same for /proc/kallsyms, with direct queries of the kernel where they are allowed.
MUST_USE struct error *kernel_symbols_open_running(struct kernel_symbols **out);
void kernel_symbols_destroy(struct kernel_symbols *symbols);
DEFINE_AUTO(struct kernel_symbols *, kernel_symbols_destroy);

// The address of _text or _stext, which gives the KASLR offset of another boot; or 0.
uint64_t kernel_symbols_anchor(struct kernel_symbols *symbols, const char *name);

// *module is such as "[ext4]", or NULL for the kernel proper. False if no function is there.
// Lends both names until the next call.
bool kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address, struct function *out,
			 const char **module);
