// runtimes/hotspot/compiled.h: the frames of compiled methods, and of the wrappers of native ones.
#pragma once

#include "runtimes/hotspot/walk.h"

enum step compiled_step(const struct java_walk *walk, struct blob *blob, bool is_return,
			struct registers *registers);
// For a frame of which only the address is known.
void compiled_name(const struct java_walk *walk, struct blob *blob, uint64_t address,
		   bool is_return);
bool compiled_is_return_address(const struct jvm *jvm, const struct blob *blob, uint64_t address);
