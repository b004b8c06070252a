// machine/sections.h: the sections of `hwprof machine` that have files of their own.
#pragma once

#include "base/printer.h"
#include "machine/topology.h"
#include "os/cpuinfo.h"

void topology_print(const struct topology *topology, struct printer *printer);
void tuning_print(const struct topology *topology, const struct cpuinfo *cpu,
		  struct printer *printer);
void abilities_print(struct printer *printer);
