/* likwid.h: of likwid's interface, hwprof has the markers alone. */
#include <likwid-marker.h>
