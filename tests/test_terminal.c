// The real browser and `hwprof top`, in a pseudo-terminal.
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utmp.h>

#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

#define LEAVES_SCREEN "\033[?1049l"

enum {
	PATIENCE_MS = 30000
};

struct window {
	int master, slave;
	pid_t pid;
	struct termios modes;
	char seen[1 << 16];
	size_t size, checked;
};

static struct window *open_window(const char *arguments)
{
	struct window *window = until_test_ends(mem_zalloc(sizeof(*window)));
	AUTO(free) char *command = mem_printf("TERM=xterm exec \"$HWPROF\" %s", arguments);

	skip_unless("ls /lib/terminfo/x/xterm || ls /usr/share/terminfo/x/xterm",
		    "xterm's terminfo");
	assert_int_equal(openpty(&window->master, &window->slave, NULL, NULL,
				 &(struct winsize){ .ws_row = 24, .ws_col = 100 }),
			 0);
	tcgetattr(window->slave, &window->modes);
	window->pid = fork();
	if (!window->pid) {
		close(window->master);
		login_tty(window->slave);
		execl("/bin/sh", "sh", "-c", command, NULL);
		_exit(127);
	}
	return window;
}

static void await(struct window *window, const char *text)
{
	const char *found;

	while (!(found = strstr(window->seen + window->checked, text))) {
		if (poll(&(struct pollfd){ .fd = window->master, .events = POLLIN }, 1,
			 PATIENCE_MS) != 1)
			fail_msg("'%s' never came", text);

		ssize_t size = read(window->master, window->seen + window->size,
				    sizeof(window->seen) - 1 - window->size);

		assert_true(size > 0);
		window->size += size;
	}
	window->checked = found - window->seen + strlen(text);
}

static void type(struct window *window, const char *keys, const char *answer)
{
	assert_int_equal(write(window->master, keys, strlen(keys)), strlen(keys));
	await(window, answer);
}

static void resize(struct window *window, int columns, int rows)
{
	ioctl(window->master, TIOCSWINSZ, &(struct winsize){ .ws_row = rows, .ws_col = columns });
}

// Gives the status as a shell would.
static int await_restored(struct window *window)
{
	struct termios modes;
	int status;

	waitpid(window->pid, &status, 0);
	tcgetattr(window->slave, &modes);
	assert_int_equal(modes.c_lflag, window->modes.c_lflag);
	assert_int_equal(modes.c_iflag, window->modes.c_iflag);
	assert_int_equal(modes.c_oflag, window->modes.c_oflag);
	assert_lacks(window->seen, "\033]");
	close(window->master);
	close(window->slave);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void write_trace(void)
{
	struct sketch sketch = sketch_begin("hwprof.data");

	sketch_samples(&sketch, "main;parse", 60);
	sketch_samples(&sketch, "main;\033]title\a", 40);
	sketch_finish(&sketch);
}

TEST(the_browser_takes_keys_and_any_size)
{
	write_trace();

	struct window *window = open_window("report --tui -i - <hwprof.data");

	await(window, "\\x1b]title");
	type(window, "\033OBi", "In full");
	type(window, "q?", "Zoom into");
	resize(window, 1, 1);
	type(window, "q", "\033[2J");
	resize(window, 30, 6);
	await(window, "Overhead  Symbol");
	resize(window, 120, 40);
	await(window, "Shared Object");
	type(window, "q", LEAVES_SCREEN);
	assert_int_equal(await_restored(window), 0);
}

TEST(signals_restore_the_terminal)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGABRT };

	write_trace();
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		struct window *window = open_window("report --tui");

		await(window, "q quit");
		kill(window->pid, numbers[i]);
		await(window, LEAVES_SCREEN);
		assert_int_equal(await_restored(window), 128 + numbers[i]);
	}
}

TEST(the_browser_needs_a_terminal)
{
	write_trace();

	struct outcome result = try_shell("\"$HWPROF\" report --tui");

	assert_int_equal(result.status, 2);
	assert_contains(result.err, "not a terminal");
}

TEST(top_keeps_output_off_the_screen_and_ends_its_command)
{
	static const char *const endings[] = { "q", "\003" };

	need_perf_events();
	build_program("shares", "");
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		struct window *window =
			open_window("top -g sh -c 'echo $$ >pid; "
				    "printf \"\\033]0;noise\\n\"; exec ./shares 100000'");

		await(window, "sixty");
		assert_lacks(window->seen, "noise");
		type(window, "o", "\\x1b]0;noise");
		type(window, "q", "Overhead");
		type(window, endings[i], LEAVES_SCREEN);
		await(window, "noise");
		assert_int_equal(await_restored(window), 0);
		shell("! kill -0 $(cat pid)");
	}
}

TEST(top_prints_tables_without_a_terminal)
{
	need_perf_events();
	build_program("shares", "");

	const char *tables = shell("\"$HWPROF\" top --interval 0.1 --iterations 3 ./shares 100000 "
				   "| grep -c ^After")
				     .out;
	const char *last =
		shell("\"$HWPROF\" top --interval 100 -S sixty sh -c 'echo noise; ./shares 100'")
			.out;

	assert_string_equal(tables, "3\n");
	assert_contains(last, "ended");
	assert_contains(last, "sixty\n");
	assert_lacks(last, "thirty");
	assert_lacks(last, "noise");
}

TEST(top_ignores_a_hangup_under_nohup)
{
	need_perf_events();
	shell("touch tables; nohup \"$HWPROF\" top --interval 0.1 sleep 60 >tables 2>&1 & "
	      "count() { grep -c ^After tables; }; "
	      "await() { until test $(count) -ge $1 || ! kill -0 $!; do sleep 0.01; done; }; "
	      "await 1; kill -HUP $!; wanted=$(($(count) + 3)); await $wanted; "
	      "kill $!; wait $! && test $(count) -ge $wanted");
}

TEST(top_says_why_it_cannot_record)
{
	need_perf_events();

	struct window *window = open_window("top ./missing");

	await(window, LEAVES_SCREEN);
	await(window, "cannot run ./missing");
	assert_int_equal(await_restored(window), 1);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(the_browser_takes_keys_and_any_size),
		IN_SCRATCH(signals_restore_the_terminal),
		IN_SCRATCH(the_browser_needs_a_terminal),
		IN_SCRATCH(top_keeps_output_off_the_screen_and_ends_its_command),
		IN_SCRATCH(top_prints_tables_without_a_terminal),
		IN_SCRATCH(top_ignores_a_hangup_under_nohup),
		IN_SCRATCH(top_says_why_it_cannot_record),
	};

	return RUN_TESTS(tests, argc, argv);
}
