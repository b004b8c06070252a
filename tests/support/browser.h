// tests/support/browser.h: drives a headless Chromium or Firefox with real input. Neither looks up
// any host.
#pragma once

#include <jansson.h>
#include <stdio.h>
#include <sys/types.h>

#include "tests/support/harness.h"

struct browser;

struct point {
	int x, y;
};

enum pointer {
	MOUSE_MOVE,
	MOUSE_DRAG, // A click, if it ends where it starts.
	FINGER_DRAG,
};

struct browser_driver {
	const char *name, *program;
	void (*start)(struct browser *browser);
	void (*navigate)(struct browser *browser, const char *url);
	void (*resize)(struct browser *browser, int width, int height);
	char *(*evaluate)(struct browser *browser, const char *expression); // That gives a string.
	void (*point)(struct browser *browser, enum pointer how, struct point from,
		      struct point to);
	void (*press)(struct browser *browser, const char *key);
};

extern const struct browser_driver chromium_driver, firefox_driver;

// Set the driver, and leave the rest zero. A browser can serve several tests.
struct browser {
	const struct browser_driver *driver;
	char *home;
	pid_t pid;
	FILE *commands, *answers;
	int last_id;
	char *session;
	unsigned requests; // By the page, for anything but itself. Only Chromium tells.
	unsigned errors; // Exceptions, and complaints of the browser's. Likewise.
};

// Starts the browser, if it is not running, and loads a file of the current folder afresh, in a
// window of that width. Skips the test if the browser is not installed.
void browser_open(struct browser *browser, const char *file_and_fragment, int width);
void browser_close(struct browser *browser); // Accepts one that never started.

// Evaluates JavaScript, and gives the result as text. In it, $ and $$ select elements.
PRINTF_LIKE(2) const char *browser_ask(struct browser *browser, const char *format, ...);
void browser_await(struct browser *browser, const char *condition);

// Scrolls to an element, and gives the place at a fraction of its width, and pixels from its top.
struct point browser_locate(struct browser *browser, const char *selector, double x, int y);
void browser_point(struct browser *browser, enum pointer how, struct point from, struct point to);
void browser_click_at(struct browser *browser, const char *selector, double x, int y);
void browser_click(struct browser *browser, const char *selector);
void browser_press(struct browser *browser, const char *key); // As KeyboardEvent.key has it.
void browser_type(struct browser *browser, const char *text);

// For the drivers. The first runs a shell command in `home`, with `fd` as its descriptors 3 and 4.
void browser_launch(struct browser *browser, const char *command, int fd);
void browser_connect(struct browser *browser, int socket); // Takes it.
void browser_wait_a_little(unsigned *waits, const char *for_what); // Fails the test in the end.
