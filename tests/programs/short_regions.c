// Marks a region that takes less time than its markers do.
#include <hwprof.h>

#include "burn.h"

int main(void)
{
	for (int i = 0; i < 20000; i++) {
		hwprof_region_start("short");
		SPIN(100);
		hwprof_region_stop("short");
	}
	return 0;
}
