// Makes as many page faults as its argument says, whatever the size of a page.
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	size_t page = getpagesize(), size = argc > 1 ? strtoul(argv[1], NULL, 10) * page : page;
	volatile char *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < size; offset += page)
		memory[offset] = 1;
	return 0;
}
