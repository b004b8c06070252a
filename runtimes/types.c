// runtimes/types.c: the runtimes that hwprof knows.
#include "runtimes/hotspot/hotspot.h"
#include "runtimes/python/python.h"
#include "runtimes/v8/v8.h"

const struct runtime_type *const runtime_types[] = {
	&hotspot_runtime,
	&v8_runtime,
	&python_runtime,
	NULL,
};
