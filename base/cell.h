// base/cell.h: one value that base/printer.h prints, and the types that say how people read it.
// Programs always get the bare number or text.
#pragma once

#include "base/guard.h"

enum cell_type {
	TYPE_TEXT, // Aligned left, and shortened if need be.
	TYPE_COMMAND, // The same, keeping the words in which the rows differ.
	TYPE_BOOL, // yes or no, aligned left. All the types below are aligned right.
	TYPE_WORD, // Text that is never shortened.
	TYPE_INTEGER, // 4711
	TYPE_COUNT, // 1,234,567
	TYPE_REAL, // 3.14159
	TYPE_PERCENT, // 12.30%
	TYPE_DURATION, // 12.3 ms, from nanoseconds
	TYPE_BYTES, // 45.6 KiB
};

// Borrows its texts.
struct cell {
	enum {
		CELL_NONE,
		CELL_TEXT,
		CELL_INTEGER,
		CELL_REAL
	} kind;
	union {
		const char *text;
		uint64_t integer;
		double real;
	};
	const char *shown; // If set, people see this in place of the value.
};

// A value that does not apply: JSON leaves out its key, and a table leaves it blank.
#define NO_CELL ((struct cell){ .kind = CELL_NONE })
// A number that applies but is not known, as is any NAN: null in JSON, "unknown" for people.
#define UNKNOWN_CELL cell_real(__builtin_nan(""))

// Makes a cell of a string (NULL gives NO_CELL), a double, a bool, or an integer that is not
// negative. A cell stays as it is.
// clang-format off
#define CELL(value) _Generic((value), char *: cell_text, const char *: cell_text, \
			     float: cell_real, double: cell_real, struct cell: cell_same, \
			     default: cell_integer)(value)
// clang-format on
#define SHOWN_AS(value, text) cell_shown_as(CELL(value), text)

// An array of the cells of up to nine values.
#define CELLS(...) ((struct cell[]){ CELLS_9(__VA_ARGS__) })
#define CELLS_9(first, ...) CELL(first) __VA_OPT__(, CELLS_8(__VA_ARGS__))
#define CELLS_8(first, ...) CELL(first) __VA_OPT__(, CELLS_7(__VA_ARGS__))
#define CELLS_7(first, ...) CELL(first) __VA_OPT__(, CELLS_6(__VA_ARGS__))
#define CELLS_6(first, ...) CELL(first) __VA_OPT__(, CELLS_5(__VA_ARGS__))
#define CELLS_5(first, ...) CELL(first) __VA_OPT__(, CELLS_4(__VA_ARGS__))
#define CELLS_4(first, ...) CELL(first) __VA_OPT__(, CELLS_3(__VA_ARGS__))
#define CELLS_3(first, ...) CELL(first) __VA_OPT__(, CELLS_2(__VA_ARGS__))
#define CELLS_2(first, ...) CELL(first) __VA_OPT__(, CELL(__VA_ARGS__))

static inline struct cell cell_same(struct cell cell)
{
	return cell;
}

static inline struct cell cell_text(const char *text)
{
	return (struct cell){ text ? CELL_TEXT : CELL_NONE, .text = text };
}

static inline struct cell cell_integer(uint64_t integer)
{
	return (struct cell){ CELL_INTEGER, .integer = integer };
}

static inline struct cell cell_real(double real)
{
	return (struct cell){ CELL_REAL, .real = real };
}

static inline struct cell cell_shown_as(struct cell cell, const char *shown)
{
	cell.shown = shown;
	return cell;
}
