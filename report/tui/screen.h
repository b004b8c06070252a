// report/tui/screen.h: what the browser looks like.
#pragma once

#include "report/tui/browser.h"

// Adds exactly as many lines as the browser is high, none of them wider than it.
void screen_draw(const struct browser *browser, text_page *out);
// The title and the first rows as a plain table, for when there is no screen.
void screen_print(const struct browser *browser, size_t rows, FILE *out);
