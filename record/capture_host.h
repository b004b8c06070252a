// record/capture_host.h: when and where observations were made, which decides what on this machine
// may be used to name them. All zeros is here and now.
#pragma once

#include <stdbool.h>

enum capture_host_kind {
	CAPTURE_LIVE, // The processes can still be looked at.
	CAPTURE_EARLIER, // On this machine, since it booted.
	CAPTURE_ELSEWHERE,
};

struct capture_host {
	enum capture_host_kind kind;
	const char *kallsyms; // Unless live: a list of that very kernel's symbols, or NULL.
	const char *symfs; // Unless live: a folder that stands for that machine's `/`, or NULL.
};
