// Usage: chase KIB LOADS. Follows a random cycle through that much memory, a cache line a step.
#include <stdlib.h>

struct line {
	size_t next, unused[7];
};

int main(int argc, char **argv)
{
	size_t count = argc == 3 ? atol(argv[1]) * 1024 / sizeof(struct line) : 0, at = 0;
	struct line *lines = count ? calloc(count, sizeof(*lines)) : NULL;

	if (!lines)
		return 2;
	for (size_t i = 1; i < count; i++) {
		size_t after = random() % i;

		lines[i].next = lines[after].next;
		lines[after].next = i;
	}
	for (long loads = atol(argv[2]); loads--;)
		at = lines[at].next;
	free(lines);
	return at >= count;
}
