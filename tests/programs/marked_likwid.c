// A program as it would be written for likwid. It is also valid C++.
#include <likwid.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void)
{
	size_t page = getpagesize(), size = 1000 * page;
	char *memory = (char *)mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				    -1, 0);
	double counts[4] = { 0 }, seconds = 0;
	int events = 4, calls = 0;

	madvise(memory, size, MADV_NOHUGEPAGE);
	LIKWID_MARKER_INIT;
	LIKWID_MARKER_THREADINIT;
	LIKWID_MARKER_REGISTER("fill");
	for (int round = 0; round < 3; round++) {
		LIKWID_MARKER_START("fill");
		for (size_t at = 0; at < size; at += page)
			memory[at] = 1;
		LIKWID_MARKER_STOP("fill");
		madvise(memory, size, MADV_DONTNEED);
		if (!round)
			LIKWID_MARKER_RESET("fill");
	}
	LIKWID_MARKER_GET("fill", &events, counts, &seconds, &calls);
	LIKWID_MARKER_SWITCH;
	LIKWID_MARKER_CLOSE;
	printf("events=%d calls=%d timed=%d hundreds=%.0f\n", events, calls, seconds > 0,
	       counts[0] / 100);
	return 0;
}
