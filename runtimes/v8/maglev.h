// runtimes/v8/maglev.h: the functions and lines of code from Maglev, the quicker of V8's
// optimizers.
#pragma once

#include "runtimes/v8/code.h"

// Fills in the sites of code whose function and exits have been read. `data` is its array of data.
bool v8_read_maglev_sites(struct v8_functions *functions, uint64_t data, struct v8_code *code);
