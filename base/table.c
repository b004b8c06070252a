#include "base/table.h"

#include <sys/param.h>

#include "base/elide.h"
#include "base/elide_command.h"
#include "base/text.h"

enum {
	GAP = 2,
	NARROWEST_COLUMN = 8,
	WIDEST_INNER_COLUMN = 60,
	LAST_COLUMN_WEIGHT = 3, // It is narrowed only while this many times as wide as others.
};

void table_add_column(struct table *table, const char *title, enum column_kind kind)
{
	vector_push(&table->columns, (struct table_column){ title, kind, width_of(title) });
}

void table_set_cell(struct table *table, size_t row, size_t column, const char *text)
{
	size_t plain = text_plain_length(text);
	AUTO(free) char *escaped = text[plain] ? text_printable(text) : NULL;
	size_t width = escaped ? width_of(escaped) : plain;

	*vector_slot(&table->cells, row * table->columns.count + column) =
		strings_text(&table->texts, strings_add(&table->texts, escaped ?: text));
	if (width > table->columns.items[column].width)
		table->columns.items[column].width = width;
}

void table_repeat_cell(struct table *table, size_t row, size_t column)
{
	size_t index = row * table->columns.count + column;
	const char *above = table->cells.items[index - table->columns.count];

	*vector_slot(&table->cells, index) = above;
}

void table_add_cell(struct table *table, const char *text)
{
	size_t index = table->cells.count;

	table_set_cell(table, index / table->columns.count, index % table->columns.count, text);
}

void table_deinit(struct table *table)
{
	strings_free(&table->texts);
	vector_free(&table->cells);
	vector_free(&table->columns);
}

// The text column that can best spare a character, or NULL if none can.
static struct table_column *roomiest_column(const struct table *table)
{
	struct table_column *roomiest = NULL;
	size_t most = 0;

	vector_each (column, &table->columns) {
		bool is_last = column == vector_last(&table->columns);
		size_t room = column->width * (is_last ? 1 : LAST_COLUMN_WEIGHT);
		size_t least = MAX(width_of(column->title), NARROWEST_COLUMN);

		if (column->kind != COLUMN_NUMBER && column->width > least && room > most) {
			roomiest = column;
			most = room;
		}
	}
	return roomiest;
}

// Narrows the text columns until a line fits. At any width, only the last one may be very wide.
static void fit(struct table *table, size_t width)
{
	size_t line = 0;

	vector_each (column, &table->columns) {
		bool is_last = column == vector_last(&table->columns);

		column->width = MIN(column->width, is_last ? width : WIDEST_INNER_COLUMN);
		line += column->width + (is_last ? 0 : GAP);
	}
	for (; line > width; line--) {
		struct table_column *column = roomiest_column(table);

		if (!column)
			break;
		column->width--;
	}
}

static void shorten_commands(struct table *table, size_t column)
{
	SCOPED(word_counts_free) struct word_counts counts = { 0 };
	SCOPED(intern_free)
	INTERN(struct {
		const char *key;
		const char *shortened;
	}) lines = { 0 };
	size_t step = table->columns.count;

	for (size_t i = column; i < table->cells.count; i += step)
		intern_id(&lines, table->cells.items[i]);
	vector_each (line, &lines)
		word_counts_add_line(&counts, line->key);
	vector_each (line, &lines) {
		AUTO(free)
		char *text = elide_command(&counts, line->key, table->columns.items[column].width);

		line->shortened = strings_text(&table->texts, strings_add(&table->texts, text));
	}
	for (size_t i = column; i < table->cells.count; i += step)
		table->cells.items[i] = intern_item(&lines, table->cells.items[i])->shortened;
}

static void print_spaces(size_t count, FILE *out)
{
	while (count--)
		putc_unlocked(' ', out);
}

static void print_cell(const struct table *table, size_t index, const char *text, FILE *out)
{
	const struct table_column *column = &table->columns.items[index];
	size_t padding = 0;

	if (column->kind == COLUMN_NUMBER) {
		size_t width = width_of(text);

		print_spaces(column->width - MIN(width, column->width), out);
		fputs(text, out);
	} else {
		padding = column->width - print_elided(text, column->width, out);
	}
	if (index + 1 < table->columns.count)
		print_spaces(padding + GAP, out);
}

void table_print_heading(struct table *table, const struct output *output)
{
	fit(table, output->width);
	for (size_t i = 0; i < table->columns.count; i++) {
		if (table->columns.items[i].kind == COLUMN_COMMAND)
			shorten_commands(table, i);
	}
	fputs(output->bold, output->file);
	for (size_t i = 0; i < table->columns.count; i++)
		print_cell(table, i, table->columns.items[i].title, output->file);
	fprintf(output->file, "%s\n", output->plain);
}

void table_print_row(const struct table *table, size_t row, FILE *out)
{
	for (size_t i = 0; i < table->columns.count; i++)
		print_cell(table, i, table->cells.items[row * table->columns.count + i], out);
	putc('\n', out);
}

void table_print(struct table *table, const struct output *output)
{
	table_print_heading(table, output);
	for (size_t row = 0; row < table->cells.count / table->columns.count; row++)
		table_print_row(table, row, output->file);
}
