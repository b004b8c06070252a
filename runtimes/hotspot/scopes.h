// runtimes/hotspot/scopes.h: which methods and lines an address in a compiled method stands for.
#pragma once

#include "runtimes/hotspot/walk.h"

// Whether the compiler noted this very address. The frame is whole there.
bool scopes_know(const struct blob *blob, uint64_t address);

// Appends the methods that were inlined at the address, and then the blob's own.
void scopes_name(const struct java_walk *walk, struct blob *blob, uint64_t address, bool is_return);
