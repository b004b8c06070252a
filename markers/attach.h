// markers/attach.h: finds the board of the `stat -m` that this program runs under.
#pragma once

#include "markers/shared_region.h"

struct shared_region *shared_region_attach(void); // Or NULL. It stays mapped for good.
