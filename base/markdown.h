// base/markdown.h: text from a profiled program, made safe for GitHub's markdown.
#pragma once

// A code span, in which nothing is markup, a link or a mention. It is printable, and on one line.
char *markdown_code(const char *text);
// The same for a cell of a table, where even a code span may not hold a plain `|`.
char *markdown_code_cell(const char *text);
