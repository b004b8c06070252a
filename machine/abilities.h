// machine/abilities.h: what this user can measure here, found by trying.
#pragma once

#include "base/record_printer.h"

void abilities_print(struct record_printer *printer);
