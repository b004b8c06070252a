// machine/abilities.h: what this user can measure here, found by trying.
#pragma once

#include "base/printer.h"

void abilities_print(struct printer *printer);
