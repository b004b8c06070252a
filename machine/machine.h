// machine/machine.h: describes this machine, and what can be measured on it.
#pragma once

#include "base/error.h"
#include "base/output.h"

MUST_USE struct error *machine_describe(const struct output *output);
