#include "tests/support/browser.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"

enum {
	COMMAND_FD = 3, // Chromium's choice.
	ANSWER_FD = 4,
	PATIENCE_SECONDS = 120,
	POLL_MS = 20,
};

#define CHROMIUM                                                                             \
	"HOME=$PWD XDG_CONFIG_HOME=$PWD exec chromium --headless --remote-debugging-pipe "   \
	"--disable-gpu --disable-quic --no-first-run --disable-background-networking "       \
	"--disable-component-update --disable-sync --host-resolver-rules='MAP * ~NOTFOUND' " \
	"--window-size=1400,900 --user-data-dir=chromium \"$@\" about:blank >chromium.log 2>&1"

static const char *text_at(const json_t *object, const char *outer, const char *inner)
{
	return json_string_value(json_object_get(json_object_get(object, outer), inner)) ?: "";
}

static void notice(struct browser *browser, const json_t *message)
{
	const char *method = json_string_value(json_object_get(message, "method")) ?: "";
	const json_t *details = json_object_get(message, "params");

	if (strcmp(method, "Network.requestWillBeSent") == 0) {
		const char *url = text_at(details, "request", "url");
		const char *type = json_string_value(json_object_get(details, "type")) ?: "";
		bool is_page = text_starts_with(url, "file:") && strcmp(type, "Document") == 0;

		browser->requests += !is_page && !text_starts_with(url, "data:");
	} else if (strcmp(method, "Runtime.exceptionThrown") == 0 ||
		   strcmp(text_at(details, "entry", "level"), "error") == 0) {
		json_dumpf(details, stderr, 0);
		browser->errors++;
	}
}

// Takes the parameters. The caller owns the answer.
static json_t *call(struct browser *browser, const char *method, json_t *parameters)
{
	json_t *command = json_pack("{si ss so* ss*}", "id", ++browser->last_id, "method", method,
				    "params", parameters, "sessionId", browser->session);

	json_dumpf(command, browser->commands, 0);
	json_decref(command);
	putc('\0', browser->commands);
	fflush(browser->commands);
	for (;;) {
		AUTO(free) char *text = NULL;
		size_t size = 0;

		if (getdelim(&text, &size, '\0', browser->answers) < 0)
			fail_msg("Chromium did not answer %s: %s", method,
				 shell("cat chromium.log").out);

		json_t *message = json_loads(text, 0, NULL);

		if (json_integer_value(json_object_get(message, "id")) == browser->last_id)
			return message;
		notice(browser, message);
		json_decref(message);
	}
}

static void tell(struct browser *browser, const char *method, json_t *parameters)
{
	json_t *answer = call(browser, method, parameters);

	assert_string_equal(text_at(answer, "error", "message"), "");
	json_decref(answer);
}

static void start(struct browser *browser)
{
	struct timeval patience = { .tv_sec = PATIENCE_SECONDS };
	int ends[2];

	need_program("chromium");
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	browser->pid = fork();
	assert_true(browser->pid >= 0);
	if (!browser->pid) {
		int end = fcntl(ends[1], F_DUPFD_CLOEXEC, ANSWER_FD + 1);

		setpgid(0, 0);
		dup2(end, COMMAND_FD);
		dup2(end, ANSWER_FD);
		// Chromium refuses to run as root with its sandbox.
		execlp("sh", "sh", "-c", CHROMIUM, "sh", geteuid() ? NULL : "--no-sandbox", NULL);
		_exit(127);
	}
	close(ends[1]);
	browser->answers = fdopen(ends[0], "r");
	browser->commands = fdopen(fcntl(ends[0], F_DUPFD_CLOEXEC, 0), "w");
}

static void attach(struct browser *browser)
{
	json_t *target =
		call(browser, "Target.createTarget", json_pack("{ss}", "url", "about:blank"));
	json_t *session = call(browser, "Target.attachToTarget",
			       json_pack("{ss sb}", "targetId",
					 text_at(target, "result", "targetId"), "flatten", true));

	browser->session = mem_strdup(text_at(session, "result", "sessionId"));
	json_decref(target);
	json_decref(session);
	tell(browser, "Network.enable", NULL);
	tell(browser, "Runtime.enable", NULL);
	tell(browser, "Log.enable", NULL);
}

void browser_open(struct browser *browser, const char *file_and_fragment)
{
	const char *folder = until_test_ends(get_current_dir_name());
	const char *url = until_test_ends(mem_printf("file://%s/%s", folder, file_and_fragment));

	if (!browser->pid) {
		start(browser);
		attach(browser);
	}
	tell(browser, "Page.navigate", json_pack("{ss}", "url", "about:blank"));
	tell(browser, "Page.navigate", json_pack("{ss}", "url", url));
	browser_await(browser, "location.protocol == 'file:' && document.readyState == 'complete'");
}

void browser_close(struct browser *browser)
{
	if (!browser->pid)
		return;
	fclose(browser->commands);
	fclose(browser->answers);
	kill(-browser->pid, SIGKILL);
	waitpid(browser->pid, NULL, 0);
	free(browser->session);
	*browser = (struct browser){ 0 };
}

const char *browser_ask(struct browser *browser, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO(free) char *expression = mem_vprintf(format, arguments);
	va_end(arguments);
	AUTO(free) char *as_text = mem_printf("String(%s)", expression);
	json_t *answer =
		call(browser, "Runtime.evaluate", json_pack("{ss}", "expression", as_text));
	const json_t *result = json_object_get(answer, "result");
	char *text = mem_printf("%s%s", text_at(result, "result", "value"),
				text_at(result, "result", "description"));

	json_decref(answer);
	return until_test_ends(text);
}

void browser_await(struct browser *browser, const char *condition)
{
	for (int waited = 0; strcmp(browser_ask(browser, "!!(%s)", condition), "true") != 0;
	     waited += POLL_MS) {
		if (waited > PATIENCE_SECONDS * 1000)
			fail_msg("never came true: %s", condition);
		poll(NULL, 0, POLL_MS);
	}
}

static double edge_of(struct browser *browser, const char *selector, const char *edge)
{
	const char *text = browser_ask(
		browser, "document.querySelector(`%s`).getBoundingClientRect().%s", selector, edge);

	assert_lacks(text, "Error");
	return strtod(text, NULL);
}

static void use_mouse(struct browser *browser, const char *type, double x, double y)
{
	tell(browser, "Input.dispatchMouseEvent",
	     json_pack("{ss sf sf ss si}", "type", type, "x", x, "y", y, "button", "left",
		       "clickCount", 1));
}

void browser_drag(struct browser *browser, const char *selector, double from, double to, int y)
{
	double left = edge_of(browser, selector, "left"), top = edge_of(browser, selector, "top");
	double width = edge_of(browser, selector, "width");

	use_mouse(browser, "mousePressed", left + from * width, top + y);
	use_mouse(browser, "mouseMoved", left + to * width, top + y);
	use_mouse(browser, "mouseReleased", left + to * width, top + y);
}

void browser_click_at(struct browser *browser, const char *selector, double x, int y)
{
	browser_drag(browser, selector, x, x, y);
}

void browser_click(struct browser *browser, const char *selector)
{
	browser_click_at(browser, selector, 0.5, edge_of(browser, selector, "height") / 2);
}

void browser_press(struct browser *browser, const char *key)
{
	tell(browser, "Input.dispatchKeyEvent",
	     json_pack("{ss ss}", "type", "keyDown", "key", key));
	tell(browser, "Input.dispatchKeyEvent", json_pack("{ss ss}", "type", "keyUp", "key", key));
}

void browser_type(struct browser *browser, const char *text)
{
	tell(browser, "Input.insertText", json_pack("{ss}", "text", text));
}
