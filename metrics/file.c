#include "metrics/file.h"

#include <string.h>

#include "base/text.h"
#include "base/utf8.h"
#include "metrics/cpu_family.h"

#define BLANKS " \t"
#define NO_BREAK_SPACE "\xc2\xa0"

struct line {
	unsigned number;
	const char *keyword, *rest;
};

typedef VECTOR(struct line) line_list;

struct reading {
	struct metric_machine machine;
	struct metric_file *file;
	const char *family; // The one whose lines apply, or NULL.
	// Some `for` line names this CPU's family, so `for other` does not apply.
	bool names_family;
	bool is_skipping;
	unsigned set;
};

// Cuts off a comment, and the blanks at both ends.
static char *trim(char *line)
{
	bool in_quotes = false;
	size_t length = 0;

	line += strspn(line, BLANKS);
	for (; line[length] && (in_quotes || line[length] != '#'); length++)
		in_quotes ^= line[length] == '"';
	while (length && strchr(BLANKS, line[length - 1]))
		length--;
	line[length] = '\0';
	return line;
}

// Old editors end a line with CR alone, and text from a web page has no-break spaces.
static void normalise_spacing(char *text)
{
	char *out = text;

	for (const char *at = text; *at; at++) {
		if (text_starts_with(at, NO_BREAK_SPACE)) {
			at += strlen(NO_BREAK_SPACE) - 1;
			*out++ = ' ';
		} else if (*at != '\r') {
			*out++ = *at;
		} else if (at[1] != '\n') {
			*out++ = '\n';
		}
	}
	*out = '\0';
}

static void split_lines(char *text, line_list *out)
{
	text += utf8_bom_length(text, strlen(text));
	for (unsigned number = 1; text; number++) {
		char *keyword = trim(strsep(&text, "\n"));
		char *end = keyword + strcspn(keyword, BLANKS);
		struct line line = { number, keyword, end + strspn(end, BLANKS) };

		*end = '\0';
		if (*keyword)
			vector_push(out, line);
	}
}

static bool is_keyword(const struct line *line, const char *keyword)
{
	return strcasecmp(line->keyword, keyword) == 0;
}

static struct error *choose_families(struct reading *reading, const struct line *line)
{
	AUTO(free) char *words = mem_strdup(line->rest);
	const char *family = reading->family;
	char *rest = words;

	if (!*words)
		return error_usage("expected CPU families, as in `for skylake icelake`");
	reading->is_skipping = true;
	for (const char *word; (word = strtok_r(rest, "," BLANKS, &rest));) {
		if (strcasecmp(word, "all") == 0) {
			reading->is_skipping = false;
		} else if (strcasecmp(word, "other") == 0) {
			reading->is_skipping &= reading->names_family;
		} else if (family && strcasecmp(word, family) == 0) {
			reading->names_family = true;
			reading->is_skipping = false;
		} else {
			TRY(cpu_family_check_name(word));
		}
	}
	return NULL;
}

static struct error *add_statement(struct reading *reading, const struct line *line)
{
	struct metric_file *file = reading->file;

	TRY(formula_set_add(&file->formulas, line->keyword, line->rest));
	if (is_keyword(line, "event")) {
		vector_push(&file->positions,
			    (struct metric_input_position){ line->number, reading->set });
		return NULL;
	}
	AUTO(free) char *text = mem_printf("%s %s\n", line->keyword, line->rest);

	buffer_append(&file->derivations, text, strlen(text));
	return NULL;
}

static struct error *add_gauge(struct metric_file *file, const struct line *line)
{
	if (!file->needs)
		return error_usage("gauges are for a system-wide group; put a `needs` line first");

	struct gauge_line *gauge = vector_push(&file->gauges, (struct gauge_line){ 0 });

	TRY(gauge_line_parse(line->rest, gauge));
	AUTO(free) char *input = mem_printf("%s = gauge", gauge->name);

	return formula_set_add(&file->formulas, "event", input);
}

static bool mixes_kinds(const struct metric_file *file, const struct line *line)
{
	if (is_keyword(line, "needs"))
		return file->positions.count || file->formulas.verdicts.count;
	return file->needs && (is_keyword(line, "event") || is_keyword(line, "set") ||
			       is_keyword(line, "verdict"));
}

static struct error *read_line(struct reading *reading, const struct line *line)
{
	if (is_keyword(line, "for"))
		return choose_families(reading, line);
	if (reading->is_skipping) {
		reading->file->has_skipped_lines = true;
		return NULL;
	}
	if (mixes_kinds(reading->file, line))
		return error_usage("a group with `needs` is system-wide, and has no event, set or "
				   "verdict; use `gauge`");
	if (is_keyword(line, "gauge"))
		return add_gauge(reading->file, line);
	if (is_keyword(line, "needs"))
		text_append(&reading->file->needs, " ", line->rest);
	else if (is_keyword(line, "summary"))
		text_append(&reading->file->summary, " ", line->rest);
	else if (is_keyword(line, "about"))
		text_append(&reading->file->about, " ", line->rest);
	else if (!is_keyword(line, "set"))
		return add_statement(reading, line);
	else if (*line->rest)
		return error_usage("`set` stands alone; put its events on the lines after it");
	else
		reading->set++;
	return NULL;
}

// Takes the most exact of this CPU's families that the file names.
static struct error *find_family(struct reading *reading, const char *path, const line_list *lines)
{
	const struct metric_machine *machine = &reading->machine;
	const char *choices[] = { machine->family, cpu_family_base(machine->family),
				  machine->family_by_aliases };

	for (size_t i = 0; i < ARRAY_SIZE(choices) && !reading->names_family; i++) {
		reading->family = choices[i];
		vector_each (line, lines) {
			if (is_keyword(line, "for"))
				TRY(error_wrap(choose_families(reading, line), "%s:%u", path,
					       line->number));
		}
	}
	return NULL;
}

static struct error *read_lines(struct reading *reading, const char *path, const line_list *lines)
{
	const struct line smt = { 0, "let", reading->machine.has_smt ? "smt = 1" : "smt = 0" };
	AUTO(free) char *slots = mem_printf("pmu_slots = %ld", reading->machine.slots);

	TRY(find_family(reading, path, lines));
	reading->is_skipping = false;
	TRY(add_statement(reading, &smt));
	TRY(add_statement(reading, &(struct line){ 0, "let", slots }));
	vector_each (line, lines)
		TRY(error_wrap(read_line(reading, line), "%s:%u", path, line->number));
	return NULL;
}

struct error *metric_file_parse(const char *path, struct bytes content,
				struct metric_machine machine, struct metric_file *out)
{
	struct reading reading = { .machine = machine, .file = out };
	SCOPED(vector_free) line_list lines = { 0 };

	if (content.size > MAX_METRIC_FILE)
		return error_usage("%s: a group file holds at most %d bytes", path,
				   MAX_METRIC_FILE);
	AUTO(free) char *text = mem_copy(content.data, content.size);

	if (strlen(text) != content.size)
		return error_usage("%s: it holds NUL bytes; save it as UTF-8 text", path);
	normalise_spacing(text);
	split_lines(text, &lines);
	return read_lines(&reading, path, &lines);
}

void metric_file_deinit(struct metric_file *file)
{
	free(file->summary);
	free(file->about);
	formula_set_deinit(&file->formulas);
	vector_free(&file->positions);
	vector_free(&file->derivations);
	free(file->needs);
	vector_each (gauge, &file->gauges)
		gauge_line_deinit(gauge);
	vector_free(&file->gauges);
}
