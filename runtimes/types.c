// runtimes/types.c: the runtimes that hwprof knows.
#include "runtimes/hotspot/hotspot.h"

const struct runtime_type *const runtime_types[] = {
	&hotspot_runtime,
	NULL,
};
