// report/info.h: what a profile's traces hold, and how good they are.
#pragma once

#include "base/output.h"
#include "profile/profile.h"

void info_print(const struct profile *profile, const struct output *output);
