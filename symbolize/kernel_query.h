// symbolize/kernel_query.h: asks the running kernel which function holds one address.
//
// That takes microseconds, where having it list all its symbols takes tens of milliseconds.
#pragma once

#include "base/guard.h"
#include "symbolize/function.h"

struct kernel_query;

// NULL before Linux 5.14, in a build without clang, and for a user who may not load BPF programs.
struct kernel_query *kernel_query_create(void);
void kernel_query_destroy(struct kernel_query *query);
DEFINE_AUTO(struct kernel_query *, kernel_query_destroy);

// Of several aliases, the kernel gives its first. *module is such as "[ext4]", or NULL. Lends both
// names for as long as the query lasts.
bool kernel_query_find(struct kernel_query *query, uint64_t address, struct function *out,
		       const char **module);
