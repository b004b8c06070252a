// markers/attach.h: finds the board of the `stat -m` that this program runs under.
#pragma once

#include "markers/board.h"

struct board *board_attach(void); // Or NULL. It stays mapped for good.
