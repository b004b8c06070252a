// machine/layout.h: the topology, as a diagram for people and as lists for programs.
#pragma once

#include "base/printer.h"
#include "machine/topology.h"

void topology_print(const struct topology *topology, struct printer *printer);
