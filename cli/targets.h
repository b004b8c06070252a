// cli/targets.h: the options that choose something to measure other than a command.
#pragma once

#include "cli/options.h"
#include "events/target.h"

void target_add_options(struct target *target, struct options *options);
