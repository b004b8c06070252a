// profile/names.h: what each function, object and thread of a profile is called. Names are ids in
// the profile's strings.
#pragma once

#include "profile/profile.h"

#define UNKNOWN_NAME "[unknown]"
#define LOST_NAME "[lost]" // Stands for a stack that was given up.
#define NATIVE_CODE_NAME "[native code]" // With --no-native, for a stack without script frames.

struct function_name {
	uint32_t plain; // The parts of one function share it, and so may different functions.
	uint32_t label; // The same, with whatever it takes to tell it from others in its object.
	uint32_t folded; // If functions share the code, the whole list that `plain` shortens; else
			 // 0.
};

// Returns an array with a name for each function.
struct function_name *name_functions(struct profile *profile, bool keep_mangled);
// For a symbol that is none of the profile's functions, such as an inlined or a called one.
uint32_t name_symbol(struct profile *profile, const char *symbol, bool keep_mangled);
uint32_t name_object(struct profile *profile, uint32_t object);
uint32_t name_thread(struct profile *profile, uint32_t thread);
// Its command line, or its name if the arguments are missing.
uint32_t name_process(struct profile *profile, const struct trace_process *process);
