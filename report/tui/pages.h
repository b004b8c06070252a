// report/tui/pages.h: the pages of text that the browser lays over its table.
#pragma once

#include "report/tui/browser.h"

void pages_open_help(struct browser *browser);
void pages_open_warnings(struct browser *browser);
void pages_open_output(struct browser *browser);
void pages_open_names(struct browser *browser, const struct entry *entry);
// Leaves a message instead, if the entry has no code of its own.
void pages_open_annotation(struct browser *browser, const struct entry *entry);

// Moves to the next cooler or hotter instruction, going round at the ends.
void pages_step_by_heat(struct browser *browser, bool to_cooler);
