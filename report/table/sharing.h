// report/table/sharing.h: the cache lines that several threads fight over, and the code on each
// side.
#pragma once

#include "base/output.h"
#include "profile/view.h"

#define SHARING_DETAILS (FIELD_ADDRESS | FIELD_DATA_SOURCE | FIELD_DATA_NAMES)

// The view must keep those details, and tell runs, threads and source lines apart.
void sharing_print(const struct view *view, const struct output *output);
