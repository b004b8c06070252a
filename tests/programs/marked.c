// Marks regions whose page faults are known. The argument chooses the scenario.
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <hwprof.h>

static void touch(size_t pages)
{
	size_t page = getpagesize();
	char *memory = mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	madvise(memory, pages * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < pages; i++)
		((volatile char *)memory)[i * page] = 1;
	munmap(memory, pages * page);
}

static void touch_in(const char *region, size_t pages)
{
	hwprof_region_start(region);
	touch(pages);
	hwprof_region_stop(region);
}

static void two(void)
{
	for (int i = 0; i < 2; i++) {
		touch_in("few", 500);
		touch(700);
		touch_in("many", 1500);
	}
	errno = EDOM;
	hwprof_region_start("empty");
	hwprof_region_stop("empty");
	printf("active=%d errno kept=%d\n", hwprof_is_active(), errno == EDOM);
}

static void nested(void)
{
	hwprof_region_start("outer");
	touch_in("inner", 1000);
	touch_in("outer", 500);
	touch(500);
	hwprof_region_stop("outer");
}

static void *work(void *unused)
{
	touch_in("work", 100);
	return unused;
}

// More threads than descriptors, so each must give its own back.
static void threads(void)
{
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 32, 32 });
	hwprof_region_start("waiting");
	for (int round = 0; round < 20; round++) {
		pthread_t pair[2];

		for (int i = 0; i < 2; i++)
			pthread_create(&pair[i], NULL, work, NULL);
		for (int i = 0; i < 2; i++)
			pthread_join(pair[i], NULL);
	}
	hwprof_region_stop("waiting");
}

static void forks(void)
{
	touch_in("both", 1000);
	if (!fork()) {
		touch_in("both", 2000);
		_exit(0);
	}
	wait(NULL);
	touch_in("both", 1000);
}

static void misuse(void)
{
	char long_name[129] = "";

	memset(long_name, 'x', sizeof(long_name) - 1);
	hwprof_region_start(long_name);
	hwprof_region_start(NULL);
	hwprof_region_stop("unstarted\033");
	touch_in("finished", 1000);
	hwprof_region_start("unfinished");
	raise(SIGKILL);
}

static void closes(void)
{
	int fd;

	hwprof_region_start("robbed");
	closefrom(3);
	fd = open("/proc/self/exe", O_RDONLY);
	for (int i = 0; i < 30; i++)
		dup2(fd, fd + i);
	hwprof_region_stop("robbed");
	printf("offset=%ld\n", (long)lseek(fd, 0, SEEK_CUR));
}

static void names(void)
{
	for (int i = 0; i < 600; i++) {
		char name[16];

		snprintf(name, sizeof(name), "r%d", i % 300);
		touch_in(name, 1);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "two", two },	    { "nested", nested }, { "threads", threads },
		{ "forks", forks }, { "misuse", misuse }, { "closes", closes },
		{ "names", names },
	};

	for (size_t i = 0; argc == 2 && i < sizeof(scenes) / sizeof(scenes[0]); i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].play();
			return 0;
		}
	}
	return 2;
}
