// Two threads write neighbouring words of one cache line, and both write a word of another line.
// Then it touches the pages of its variables, of the heap and of a file.
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096

_Alignas(64) volatile long hits[2];
_Alignas(64) volatile long total;
_Alignas(PAGE) volatile char zeroed[40 * PAGE];
_Alignas(PAGE) volatile char filled[20 * PAGE] = { 1 };

static void *count_reads(void *unused)
{
	for (int i = 0; i < 300; i++)
		hits[0]++;
	total++;
	return unused;
}

static void *count_writes(void *unused)
{
	for (int i = 0; i < 200; i++)
		hits[1]++;
	total++;
	return unused;
}

static void touch(volatile char *memory, int pages)
{
	for (long i = 0; i < pages; i++)
		memory[i * PAGE] = 1;
}

int main(int argc, char **argv)
{
	pthread_t threads[2];
	int file = open("table", O_RDWR | O_CREAT, 0600);

	if (argc > 1) { // Until a recorder has attached.
		close(creat("started", 0600));
		while (access(argv[1], F_OK))
			usleep(1000);
	}
	pthread_create(&threads[0], NULL, count_reads, NULL);
	pthread_create(&threads[1], NULL, count_writes, NULL);
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
	touch(zeroed, 40);
	touch(filled, 20);
	if (ftruncate(file, 10L * PAGE))
		return 1;
	touch(mmap(NULL, 10L * PAGE, PROT_WRITE, MAP_PRIVATE, file, 0), 10);
	return 0;
}
