// record/origin.h: when and where observations were made, which decides what on this machine may be
// used to name them. All zeros is here and now.
#pragma once

#include <stdbool.h>

enum origin_kind {
	ORIGIN_LIVE, // The processes can still be looked at.
	ORIGIN_EARLIER, // On this machine, since it booted.
	ORIGIN_ELSEWHERE,
};

struct origin_of_run {
	enum origin_kind kind;
	const char *kallsyms; // Unless live: a list of that very kernel's symbols, or NULL.
	const char *symfs; // Unless live: a folder that stands for that machine's `/`, or NULL.
};
