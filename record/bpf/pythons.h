// record/bpf/pythons.h: tells the BPF program which processes run Python, and what its layout is.
#pragma once

#include "record/python/finder.h"

struct capture_program;

// Set `program`, and leave the rest zero. Each thread needs one of its own.
struct bpf_pythons {
	const struct capture_program *program;
	struct python_finder finder;
};

void bpf_pythons_deinit(struct bpf_pythons *pythons);
// Takes mappings, forks, execs and exits. It does nothing unless the program is loaded.
void bpf_pythons_observe(struct bpf_pythons *pythons, const struct observation *observed);
