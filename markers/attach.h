// markers/attach.h: finds the shared memory of the `stat -m` that this program runs under.
#pragma once

#include "markers/shared_region.h"

struct shared_region *shared_region_attach(void); // NULL if there is none. It is never unmapped.
