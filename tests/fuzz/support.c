#include "tests/fuzz/support.h"

#include <dlfcn.h>
#include <getopt.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"

// With no cache and no server, a target writes only nameless files in $TMPDIR.
int LLVMFuzzerInitialize(int *argc __attribute__((unused)), char ***argv __attribute__((unused)))
{
	setlocale(LC_CTYPE, "C.UTF-8");
	setenv("XDG_CACHE_HOME", "/dev/null", true);
	unsetenv("DEBUGINFOD_URLS");
	REQUIRE(freopen("/dev/null", "w", stdout));
	dlopen("libpfm.so.4", RTLD_LAZY); // Once, rather than for each input.
	return 0;
}

int fd_with(struct bytes content)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	fd_append(fd, content);
	return fd;
}

void fd_append(int fd, struct bytes content)
{
	lseek(fd, 0, SEEK_END);
	REQUIRE(!fd_write_all(fd, content));
	lseek(fd, 0, SEEK_SET);
}

char *path_of(int fd)
{
	return mem_printf("/proc/self/fd/%d", fd);
}

void run_command(const struct command *command, const char *arguments, int fd)
{
	AUTO(free) char *path = path_of(fd);
	AUTO(free) char *line = mem_printf("%s %s", command->name, arguments);
	SCOPED(vector_free) VECTOR(char *) words = { 0 };

	for (char *rest = line, *word; (word = strsep(&rest, " "));)
		vector_push(&words, strcmp(word, "FILE") == 0 ? path : word);
	vector_push(&words, NULL);
	optind = 0; // Makes getopt start afresh.
	command_run(command, words.count - 1, words.items);
}

static void look_up(struct jit_history *history, uint64_t address, uint64_t time)
{
	const struct jit_load *load = jit_history_find(history, address, time);

	if (!load)
		return;
	REQUIRE(address - load->start < load->size && load->size <= MAX_JIT_CODE_SIZE);
	REQUIRE(*load->name && strlen(load->name) <= MAX_JIT_NAME);
}

void feed_jit_file(struct bytes content, void (*read)(struct jit_file *, struct jit_interval))
{
	const uint64_t first_look = UINT64_C(1) << 50, second_look = 2 * first_look;
	size_t half = content.size / 2;
	SCOPED(jit_file_deinit)
	struct jit_file file = { .fd = fd_with((struct bytes){ content.data, half }) };

	read(&file, (struct jit_interval){ 1, first_look });
	// An odd size stands for a file that is written anew.
	if (content.size % 2)
		REQUIRE(!ftruncate(file.fd, 0));
	fd_append(file.fd, (struct bytes){ content.data + half, content.size - half });
	read(&file, (struct jit_interval){ first_look, second_look });

	vector_each (load, &file.history.loads) {
		look_up(&file.history, load->start, load->earliest);
		look_up(&file.history, load->start + load->size - 1, load->latest);
		look_up(&file.history, load->start + load->size, second_look);
	}
}
