// runtimes/python/python.h: CPython, as a runtime.
#pragma once

#include "runtimes/runtime.h"

extern const struct runtime_type python_runtime;
