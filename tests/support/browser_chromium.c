// tests/support/browser_chromium.c: drives Chromium through its DevTools pipe.
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"
#include "tests/support/browser.h"

#define CHROMIUM                                                                          \
	"chromium --headless --remote-debugging-pipe --disable-gpu --disable-quic "       \
	"--no-first-run --disable-background-networking --disable-component-update "      \
	"--disable-sync --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=profile " \
	"about:blank"

enum {
	FINGER_STEPS = 4
};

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

		browser->requests += !is_page && !text_starts_with(url, "data:") &&
				     !text_starts_with(url, "blob:");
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
				 shell("cat %s/log", browser->home).out);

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

static void start(struct browser *browser)
{
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
	// Chromium refuses to run as root with its sandbox.
	browser_launch(browser, geteuid() ? CHROMIUM : CHROMIUM " --no-sandbox", ends[1]);
	close(ends[1]);
	browser_connect(browser, ends[0]);
	attach(browser);
}

static void navigate(struct browser *browser, const char *url)
{
	tell(browser, "Page.navigate", json_pack("{ss}", "url", url));
}

static void resize(struct browser *browser, int width, int height)
{
	tell(browser, "Emulation.setDeviceMetricsOverride",
	     json_pack("{si si si sb}", "width", width, "height", height, "deviceScaleFactor", 1,
		       "mobile", false));
}

static char *evaluate(struct browser *browser, const char *expression)
{
	json_t *answer = call(browser, "Runtime.evaluate",
			      json_pack("{ss sb}", "expression", expression, "awaitPromise", true));
	const json_t *result = json_object_get(answer, "result");
	char *text = mem_printf("%s%s", text_at(result, "result", "value"),
				text_at(result, "result", "description"));

	json_decref(answer);
	return text;
}

static void use_mouse(struct browser *browser, const char *type, const char *button,
		      struct point at)
{
	tell(browser, "Input.dispatchMouseEvent",
	     json_pack("{ss si si ss si}", "type", type, "x", at.x, "y", at.y, "button", button,
		       "clickCount", 1));
}

static void use_finger(struct browser *browser, struct point from, struct point to)
{
	for (int step = 0; step <= FINGER_STEPS; step++)
		tell(browser, "Input.dispatchTouchEvent",
		     json_pack("{ss s[{si si}]}", "type", step ? "touchMove" : "touchStart",
			       "touchPoints", "x", from.x + (to.x - from.x) * step / FINGER_STEPS,
			       "y", from.y + (to.y - from.y) * step / FINGER_STEPS));
	tell(browser, "Input.dispatchTouchEvent",
	     json_pack("{ss s[]}", "type", "touchEnd", "touchPoints"));
}

static void point(struct browser *browser, enum pointer how, struct point from, struct point to)
{
	if (how == FINGER_DRAG) {
		use_finger(browser, from, to);
	} else if (how == MOUSE_MOVE) {
		use_mouse(browser, "mouseMoved", "none", to);
	} else {
		use_mouse(browser, "mousePressed", "left", from);
		if (from.x != to.x || from.y != to.y)
			use_mouse(browser, "mouseMoved", "left", to);
		use_mouse(browser, "mouseReleased", "left", to);
	}
}

static void press(struct browser *browser, const char *key)
{
	bool is_character = !key[text_decode(key, &(uint32_t){ 0 })];

	tell(browser, "Input.dispatchKeyEvent",
	     json_pack("{ss ss ss*}", "type", "keyDown", "key", key, "text",
		       is_character ? key : NULL));
	tell(browser, "Input.dispatchKeyEvent", json_pack("{ss ss}", "type", "keyUp", "key", key));
}

const struct browser_driver chromium_driver = {
	"Chromium", "chromium", start, navigate, resize, evaluate, point, press,
};
