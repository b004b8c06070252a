// machine/check/check.h: says which events and metric groups count right on this machine.
#pragma once

#include "base/error.h"
#include "base/output.h"

// Fails, once all is printed, if any counts wrong. It binds the calling thread to a CPU.
MUST_USE struct error *machine_check(const struct output *output);
