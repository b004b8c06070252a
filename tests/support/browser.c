#include "tests/support/browser.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"

enum {
	PATIENCE_SECONDS = 120,
	POLL_MS = 10,
	WINDOW_HEIGHT = 800,
};

void browser_launch(struct browser *browser, const char *command, int fd)
{
	const char *line = until_test_ends(mem_printf("exec %s >log 2>&1", command));

	browser->pid = fork();
	assert_true(browser->pid >= 0);
	if (browser->pid)
		return;
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (fd >= 0) {
		fd = fcntl(fd, F_DUPFD_CLOEXEC, 5);
		dup2(fd, 3);
		dup2(fd, 4);
	}
	for (const char *const *name = (const char *[]){ "HOME", "XDG_CONFIG_HOME",
							 "XDG_CACHE_HOME", "TMPDIR", NULL };
	     *name; name++)
		setenv(*name, browser->home, 1);
	if (!chdir(browser->home))
		execlp("sh", "sh", "-c", line, NULL);
	_exit(127);
}

void browser_connect(struct browser *browser, int socket)
{
	struct timeval patience = { .tv_sec = PATIENCE_SECONDS };

	setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	browser->answers = fdopen(socket, "r");
	browser->commands = fdopen(fcntl(socket, F_DUPFD_CLOEXEC, 0), "w");
}

void browser_wait_a_little(unsigned *waits, const char *for_what)
{
	if (++*waits > PATIENCE_SECONDS * 1000 / POLL_MS)
		fail_msg("waited in vain for %s", for_what);
	poll(NULL, 0, POLL_MS);
}

void browser_open(struct browser *browser, const char *file_and_fragment, int width)
{
	const char *folder = until_test_ends(get_current_dir_name());
	const char *url = until_test_ends(mem_printf("file://%s/%s", folder, file_and_fragment));

	if (!browser->pid) {
		need_program(browser->driver->program);
		browser->home = mem_strdup("/tmp/hwprof-browser-XXXXXX");
		assert_non_null(mkdtemp(browser->home));
		browser->driver->start(browser);
	}
	// Only a change of the fragment would not load it again.
	if (strcmp(browser_ask(browser, "'%s'.split('#')[0] == location.href.split('#')[0]", url),
		   "true") == 0)
		browser->driver->navigate(browser, "about:blank");
	browser->driver->resize(browser, width, WINDOW_HEIGHT);
	browser->requests = browser->errors = 0;
	browser->driver->navigate(browser, url);
	browser_await(browser, until_test_ends(mem_printf(
				       "location.href.startsWith('file://%s/') && innerWidth == %d "
				       "&& document.readyState == 'complete'",
				       folder, width)));
}

void browser_close(struct browser *browser)
{
	if (!browser->pid)
		return;
	if (browser->answers) {
		fclose(browser->commands);
		fclose(browser->answers);
	}
	kill(-browser->pid, SIGKILL);
	waitpid(browser->pid, NULL, 0);
	try_shell("rm -rf %s", browser->home);
	free(browser->home);
	free(browser->session);
	*browser = (struct browser){ .driver = browser->driver };
}

const char *browser_ask(struct browser *browser, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO(free) char *expression = mem_vprintf(format, arguments);
	va_end(arguments);
	AUTO(free)
	char *as_text = mem_printf(
		"(async ($, $$) => String(await (%s)))(text => document.querySelector(text), "
		"text => [...document.querySelectorAll(text)]).catch(String)",
		expression);

	return until_test_ends(browser->driver->evaluate(browser, as_text));
}

void browser_await(struct browser *browser, const char *condition)
{
	for (unsigned waits = 0; strcmp(browser_ask(browser, "!!(%s)", condition), "true") != 0;)
		browser_wait_a_little(&waits, condition);
}

struct point browser_locate(struct browser *browser, const char *selector, double x, int y)
{
	const char *text = browser_ask(
		browser,
		"[$(`%s`)].map(found => (found.scrollIntoView({ block: 'nearest' }), "
		"found.getBoundingClientRect())).map(box => [box.left + %f * box.width, box.top])",
		selector, x);
	char *top;
	double left = strtod(text, &top);

	assert_lacks(text, "Error");
	return (struct point){ (int)left, (int)strtod(top + 1, NULL) + y };
}

void browser_point(struct browser *browser, enum pointer how, struct point from, struct point to)
{
	browser->driver->point(browser, how, from, to);
}

void browser_click_at(struct browser *browser, const char *selector, double x, int y)
{
	struct point at = browser_locate(browser, selector, x, y);

	browser_point(browser, MOUSE_DRAG, at, at);
}

void browser_click(struct browser *browser, const char *selector)
{
	browser_click_at(browser, selector, 0.5, 8);
}

void browser_press(struct browser *browser, const char *key)
{
	browser->driver->press(browser, key);
}

void browser_type(struct browser *browser, const char *text)
{
	for (size_t length; *text; text += length) {
		length = text_decode(text, &(uint32_t){ 0 });
		assert_true(length);
		browser_press(browser, until_test_ends(mem_copy(text, length)));
	}
}
