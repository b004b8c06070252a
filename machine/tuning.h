// machine/tuning.h: the settings that change what a measurement finds.
#pragma once

#include "base/printer.h"
#include "machine/cpuinfo.h"
#include "machine/topology.h"

void tuning_print(const struct topology *topology, const struct cpuinfo *cpu,
		  struct printer *printer);
