// machine/abilities.h: what this user can measure here, found by trying.
#pragma once

#include "base/sheet.h"

void abilities_print(struct sheet *sheet);
