// report/text_page.h: lines of printable text, each in one style, for a file or a screen.
#pragma once

#include "base/diagnostics.h"
#include "base/vector.h"

enum line_style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_FAINT,
	STYLE_SELECTED,
};

struct page_line {
	enum line_style style;
	char *text;
	uint64_t heat; // The period of an instruction's samples.
};

typedef VECTOR(struct page_line) text_page;

// Tabs become spaces, and whatever else could control a terminal becomes \xNN.
PRINTF_LIKE(3)
struct page_line *page_add(text_page *page, enum line_style style, const char *format, ...);
void page_free(text_page *page);
struct diagnostics page_diagnostics(text_page *page); // They become its lines.
