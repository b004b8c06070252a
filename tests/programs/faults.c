// Makes 40,000 page faults in one function and none in another, and prints how many it made in all.
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "burn.h"

enum {
	PAGES = 20000
};

static FRAME void touch(void)
{
	size_t page = getpagesize();
	char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < PAGES; i++) {
		memory[i * page] = 1;
		SPIN(10000);
	}
	munmap(memory, PAGES * page);
}

static FRAME void compute(void)
{
	BURN(100);
}

int main(void)
{
	struct rusage usage;

	for (int i = 0; i < 2; i++) {
		touch();
		compute();
	}
	getrusage(RUSAGE_SELF, &usage);
	printf("%ld\n", usage.ru_minflt + usage.ru_majflt);
	return 0;
}
