// record/rank.h: gives each rank of a parallel job a trace file of its own.
#pragma once

#include "base/error.h"

enum {
	NO_RANK = -1
};

// What mpirun, srun or flux told this process, or NO_RANK.
long rank_of_process(void);

// How many ranks of the job share this machine, or at most do. 1 outside a job.
size_t ranks_on_this_machine(void);

// Inserts the text before the file name's extension.
char *rank_insert(const char *path, const char *rank);

// Replaces %r, %h and %p with the rank, the host and hwprof's pid. In a job of several ranks, a
// file whose name has neither %r nor %p gains the rank: hwprof.data becomes hwprof.3.data.
MUST_USE struct error *rank_name_output(const char *pattern, char **out);
// A shell glob that matches the files of all ranks. NULL unless there are several ranks.
char *rank_match_outputs(const char *pattern);
