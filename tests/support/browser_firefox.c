// tests/support/browser_firefox.c: drives Firefox through Marionette, on a loopback port of its own
// choice. A message is its length, a colon and a JSON array.
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "tests/support/browser.h"

// Marionette itself turns off updates, telemetry and the like.
#define PREFERENCES                                                     \
	"user_pref('marionette.port', 0);\n"                            \
	"user_pref('network.dns.disabled', true);\n"                    \
	"user_pref('network.captive-portal-service.enabled', false);\n" \
	"user_pref('network.connectivity-service.enabled', false);\n"   \
	"user_pref('dom.push.connection.enabled', false);\n"            \
	"user_pref('ui.systemUsesDarkTheme', 0);\n"                     \
	"user_pref('fission.autostart', false);\n"                      \
	"user_pref('toolkit.legacyUserProfileCustomizations.stylesheets', true);\n"
// Lets the window be as narrow as a phone.
#define WINDOW_STYLE ":root { min-width: 0 !important } #navigator-toolbox { display: none }"

enum {
	ANSWER_ERROR = 2,
	ANSWER_RESULT = 3,
};

// Takes the parameters. The caller owns the answer.
static json_t *call(struct browser *browser, const char *method, json_t *parameters)
{
	json_t *command = json_pack("[i i s o]", 0, ++browser->last_id, method, parameters);
	AUTO(free) char *sent = json_dumps(command, 0), *length = NULL;

	json_decref(command);
	fprintf(browser->commands, "%zu:%s", strlen(sent), sent);
	fflush(browser->commands);
	for (size_t room = 0;;) {
		if (getdelim(&length, &room, ':', browser->answers) < 0)
			fail_msg("Firefox did not answer %s: %s", method,
				 shell("cat %s/log", browser->home).out);

		size_t size = strtoul(length, NULL, 10);
		AUTO(free) char *text = mem_zalloc(size + 1);

		assert_int_equal(fread(text, 1, size, browser->answers), size);

		json_t *answer = json_loads(text, 0, NULL);

		if (json_is_object(json_array_get(answer, ANSWER_ERROR)))
			fail_msg("%s: %s", method, text);
		if (json_is_array(answer))
			return answer;
		json_decref(answer); // The greeting.
	}
}

static void tell(struct browser *browser, const char *method, json_t *parameters)
{
	json_decref(call(browser, method, parameters));
}

static void start(struct browser *browser)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	shell("cd %s && mkdir -p profile/chrome && echo \"%s\" >profile/user.js && "
	      "echo '%s' >profile/chrome/userChrome.css",
	      browser->home, PREFERENCES, WINDOW_STYLE);
	browser_launch(
		browser,
		"firefox-esr --headless --marionette --no-remote --profile profile about:blank",
		-1);
	for (unsigned waits = 0; !address.sin_port;) {
		const char *port =
			try_shell("cat %s/profile/MarionetteActivePort", browser->home).out;

		address.sin_port = htons(strtoul(port, NULL, 10));
		browser_wait_a_little(&waits, "Firefox to start");
	}
	assert_int_equal(connect(fd, &address, sizeof(address)), 0);
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	browser_connect(browser, fd);
	tell(browser, "WebDriver:NewSession", json_object());
}

static void navigate(struct browser *browser, const char *url)
{
	tell(browser, "WebDriver:Navigate", json_pack("{ss}", "url", url));
}

static void resize(struct browser *browser, int width, int height)
{
	tell(browser, "WebDriver:SetWindowRect",
	     json_pack("{si si}", "width", width, "height", height));
}

static char *evaluate(struct browser *browser, const char *expression)
{
	AUTO(free) char *script = mem_printf("return %s", expression);
	json_t *answer = call(browser, "WebDriver:ExecuteScript",
			      json_pack("{ss s[]}", "script", script, "args"));
	const json_t *value = json_object_get(json_array_get(answer, ANSWER_RESULT), "value");
	char *text = mem_strdup(json_string_value(value) ?: "");

	json_decref(answer);
	return text;
}

static json_t *move_to(struct point at)
{
	return json_pack("{ss si si}", "type", "pointerMove", "x", at.x, "y", at.y);
}

static void point(struct browser *browser, enum pointer how, struct point from, struct point to)
{
	const char *device = how == FINGER_DRAG ? "touch" : "mouse";
	json_t *actions =
		how == MOUSE_MOVE
			? json_pack("[o]", move_to(to))
			: json_pack("[o {ss si} o {ss si}]", move_to(from), "type", "pointerDown",
				    "button", 0, move_to(to), "type", "pointerUp", "button", 0);

	tell(browser, "WebDriver:PerformActions",
	     json_pack("{s[{ss ss s{ss} so}]}", "actions", "type", "pointer", "id", device,
		       "parameters", "pointerType", device, "actions", actions));
}

static void press(struct browser *browser, const char *key)
{
	static const char *const codes[][2] = {
		{ "Enter", "\ue006" },	 { "Escape", "\ue00c" },     { "ArrowLeft", "\ue012" },
		{ "ArrowUp", "\ue013" }, { "ArrowRight", "\ue014" }, { "ArrowDown", "\ue015" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		if (strcmp(key, codes[i][0]) == 0)
			key = codes[i][1];
	}
	tell(browser, "WebDriver:PerformActions",
	     json_pack("{s[{ss ss s[{ss ss} {ss ss}]}]}", "actions", "type", "key", "id", "keys",
		       "actions", "type", "keyDown", "value", key, "type", "keyUp", "value", key));
}

const struct browser_driver firefox_driver = {
	"Firefox", "firefox-esr", start, navigate, resize, evaluate, point, press,
};
