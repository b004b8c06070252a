// report/tui/terminal.h: puts a browser on the terminal. Nothing else knows of curses.
#pragma once

#include "report/tui/browser.h"

struct terminal;

// From here on, signals that would end the program end the browser instead.
// *out needs terminal_close even after a failure.
MUST_USE struct error *terminal_open(struct terminal **out);
// Restores the terminal, and then lets any such signal take its course. Accepts NULL.
void terminal_close(struct terminal *terminal);
DEFINE_AUTO(struct terminal *, terminal_close);

void terminal_draw(struct terminal *terminal, struct browser *browser);
int terminal_fd(const struct terminal *terminal); // Readable when there is input to handle.
void terminal_handle_input(struct terminal *terminal, struct browser *browser); // Never waits.

// All of the above, until the user quits.
MUST_USE struct error *terminal_browse(struct browser *browser);
