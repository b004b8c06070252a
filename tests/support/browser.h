// tests/support/browser.h: drives a headless Chromium through its DevTools pipe, with real input.
#pragma once

#include <jansson.h>
#include <stdio.h>
#include <sys/types.h>

#include "tests/support/harness.h"

struct browser {
	pid_t pid;
	FILE *commands, *answers;
	int last_id;
	char *session;
	unsigned requests; // By the page, for anything but itself and data: URLs.
	unsigned errors; // Exceptions, and complaints of the browser's.
};

// Starts Chromium, if it is not running, and loads a file of the current folder afresh. Skips the
// test if there is no Chromium. `browser` must be all zeros at first.
void browser_open(struct browser *browser, const char *file_and_fragment);
void browser_close(struct browser *browser); // Accepts one that never started.

// Evaluates JavaScript, and gives the result as text.
PRINTF_LIKE(2) const char *browser_ask(struct browser *browser, const char *format, ...);
void browser_await(struct browser *browser, const char *condition);

// Positions are a fraction of an element's width, and pixels from its top.
void browser_drag(struct browser *browser, const char *selector, double from, double to, int y);
void browser_click_at(struct browser *browser, const char *selector, double x, int y);
void browser_click(struct browser *browser, const char *selector);
void browser_press(struct browser *browser, const char *key); // As KeyboardEvent.key has it.
void browser_type(struct browser *browser, const char *text);
