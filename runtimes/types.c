// runtimes/types.c: the runtimes that hwprof knows.
#include "runtimes/runtime.h"

const struct runtime_type *const runtime_types[] = {
	NULL,
};
