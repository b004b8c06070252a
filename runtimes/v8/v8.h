// runtimes/v8/v8.h: the JavaScript frames of node.
#pragma once

#include "runtimes/runtime.h"

extern const struct runtime_type v8_runtime;
