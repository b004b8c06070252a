#include "tests/support/harness.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"

// cmocka leaves a failed test by longjmp, so what it allocated has to be found from here.
static VECTOR(void *) allocations;

void *until_test_ends(void *memory)
{
	vector_push(&allocations, memory);
	return memory;
}

static void export_path(const char *variable, const char *path)
{
	AUTO(free) char *absolute = realpath(path, NULL);

	if (absolute)
		setenv(variable, absolute, 1);
}

void harness_start(int argc, char **argv)
{
	AUTO(free)
	char *hwprof = mem_printf("%.*s../hwprof", (int)(path_base(argv[0]) - argv[0]), argv[0]);

	export_path("HWPROF", hwprof);
	export_path("TESTS", "tests");
	unsetenv("DEBUGINFOD_URLS");
	// A shell's background jobs ignore these, and their children would too.
	signal(SIGINT, SIG_DFL);
	signal(SIGQUIT, SIG_DFL);
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
}

static void set_soft_limit(int resource, rlim_t value)
{
	struct rlimit limit;

	assert_int_equal(getrlimit(resource, &limit), 0);
	limit.rlim_cur = MIN(value, limit.rlim_max);
	assert_int_equal(setrlimit(resource, &limit), 0);
}

bool is_sanitized(void)
{
	return dlsym(RTLD_DEFAULT, "__asan_init") || dlsym(RTLD_DEFAULT, "__tsan_init");
}

void cap_resources(void)
{
	if (is_sanitized())
		return;
	set_soft_limit(RLIMIT_AS, 256 << 20);
	set_soft_limit(RLIMIT_CPU, clock() / CLOCKS_PER_SEC + 10);
}

int scratch_enter(void **state)
{
	char *folder = mem_strdup("/tmp/hwprof-test-XXXXXX");

	*state = folder;
	// Tests that give up root still have to work here.
	if (!mkdtemp(folder) || chmod(folder, 0777) || chdir(folder))
		return -1;
	return setenv("XDG_CACHE_HOME", until_test_ends(mem_printf("%s/cache", folder)), 1);
}

int scratch_leave(void **state)
{
	AUTO(free) char *folder = *state;

	set_soft_limit(RLIMIT_AS, RLIM_INFINITY);
	set_soft_limit(RLIMIT_CPU, RLIM_INFINITY);
	int status = chdir("/") || try_shell("chmod -R u+rwx %s; rm -rf %s", folder, folder).status;

	vector_each (memory, &allocations)
		free(*memory);
	vector_free(&allocations);
	return status;
}

struct bytes read_whole(const char *path)
{
	SCOPED(vector_free) byte_buffer content = { 0 };

	assert_no_error(file_read(path, SIZE_MAX, &content));
	return (struct bytes){ until_test_ends(mem_copy(content.items, content.count)),
			       content.count };
}

void write_whole(const char *path, struct bytes content)
{
	SCOPED(fd_close) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	assert_int_equal(fd_write_all(fd, content), 0);
}

static const char *captured(int fd)
{
	AUTO(free) char *path = mem_printf("/proc/self/fd/%d", fd);

	return (const char *)read_whole(path).data;
}

static struct outcome run_shell(const char *command)
{
	SCOPED(fd_close) int out = memfd_create("out", MFD_CLOEXEC);
	SCOPED(fd_close) int err = memfd_create("err", MFD_CLOEXEC);
	pid_t child = fork();
	int status;

	if (!child) {
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
		dup2(out, STDOUT_FILENO);
		dup2(err, STDERR_FILENO);
		execl("/bin/sh", "sh", "-c", command, NULL);
		_exit(127);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	return (struct outcome){
		.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
		.out = captured(out),
		.err = captured(err),
	};
}

struct outcome try_shell(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const char *command = until_test_ends(mem_vprintf(format, arguments));
	va_end(arguments);
	return run_shell(command);
}

struct outcome shell(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const char *command = until_test_ends(mem_vprintf(format, arguments));
	va_end(arguments);
	struct outcome outcome = run_shell(command);

	if (outcome.status)
		fail_msg("`%s` exited %d:\n%s", command, outcome.status, outcome.err);
	return outcome;
}

void skip_if(bool is_lacking, const char *needed)
{
	if (!is_lacking)
		return;
	print_message("skipped: needs %s\n", needed);
	skip();
}

void skip_unless(const char *command, const char *needed)
{
	skip_if(run_shell(command).status != 0, needed);
}

void need_program(const char *name)
{
	skip_unless(until_test_ends(mem_printf("command -v %s", name)), name);
}

uint64_t random_next(uint64_t *seed)
{
	uint64_t mixed = *seed += 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
	return mixed ^ mixed >> 31;
}

static const char *message_of(struct error *err)
{
	const char *message = until_test_ends(mem_strdup(err ? err->message : "(no error)"));

	error_free(err);
	return message;
}

void assert_no_error(struct error *err)
{
	if (err)
		fail_msg("%s", message_of(err));
}

void assert_error(struct error *err, const char *part_of_message)
{
	assert_non_null(err);
	assert_contains(message_of(err), part_of_message);
}

void assert_contains(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("no \"%s\" in:\n%s", part, text);
}

void assert_lacks(const char *text, const char *part)
{
	if (strstr(text, part))
		fail_msg("\"%s\" in:\n%s", part, text);
}

void assert_between(double value, double low, double high)
{
	if (!(value >= low && value <= high))
		fail_msg("%g is not between %g and %g", value, low, high);
}
