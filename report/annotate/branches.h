// report/annotate/branches.h: adds to each instruction what the CPU's branch records say of it.
#pragma once

#include "report/annotate/annotation.h"

void branches_add(struct annotation *annotation, const struct view *view);
// Such as "taken 1,200 (75%), 3.1% mispredicted". NULL if it never was taken.
char *branches_describe(const struct branch_totals *totals);
