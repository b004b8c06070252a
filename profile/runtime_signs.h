// profile/runtime_signs.h: the signs by which a stack shows an interpreter or a JIT.
#pragma once

#include "profile/profile.h"

enum {
	RUNTIME_JAVASCRIPT,
	RUNTIME_JAVA,
	RUNTIME_PYTHON,
	RUNTIME_COUNT
};

struct known_runtime {
	const char *language;
	const char *program, *library; // A program's name, and how a library's starts; or NULL.
	const char *interpreter; // How the names of its interpreter's functions start, or NULL.
	const char *remedy; // What makes it publish the names of its code.
};

extern const struct known_runtime known_runtimes[RUNTIME_COUNT];

// What a function, a stack or a process shows. Bit N stands for known_runtimes[N].
enum runtime_sign {
	SIGN_UNNAMED_CODE = 1 << RUNTIME_COUNT, // Generated or interpreted.
	SIGN_PUBLISHED_NAME = SIGN_UNNAMED_CODE << 1,
};

unsigned runtime_signs_of_name(const char *name); // Of a program or a library.
// Returns an array with the signs of all the frames of each stack; NULL if no code lacks names.
unsigned *runtime_signs_of_stacks(struct profile *profile);
