#include "cli/output.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/suggest.h"
#include "base/text.h"
#include "cli/messages.h"

enum {
	USUAL_WIDTH = 80,
	USUAL_HEIGHT = 24,
	NARROWEST = 40,
};

static bool wants_styles(void)
{
	const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return !(no_color && *no_color) && terminal && strcmp(terminal, "dumb") != 0;
}

struct output standard_output(void)
{
	struct output output = output_plain(stdout, SIZE_MAX);
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		return output;
	output.width = size.ws_col ? MAX(size.ws_col, NARROWEST) : USUAL_WIDTH;
	output.height = size.ws_row ? size.ws_row : USUAL_HEIGHT;
	if (wants_styles()) {
		output.bold = "\033[1m";
		output.faint = "\033[2m";
		output.plain = "\033[0m";
	}
	return output;
}

struct error *choose_word(const char *word, const char *what, const char *const *choices,
			  size_t count, size_t *out)
{
	struct suggestion nearest = { .typed = word };
	AUTO(free) char *advice = mem_strdup("use");

	for (*out = 0; *out < count; ++*out) {
		const char *joint = !*out ? " " : *out + 1 < count ? ", " : " or ";

		if (strcmp(word, choices[*out]) == 0)
			return NULL;
		suggestion_offer(&nearest, choices[*out]);
		text_append(&advice, joint, choices[*out]);
	}
	return suggestion_error(&nearest, what, advice);
}

static struct error *choose_format(void *target, const char *value, enum output_format last)
{
	static const char *const names[] = {
		[FORMAT_TABLE] = "table",
		[FORMAT_CSV] = "csv",
		[FORMAT_JSON] = "json",
		[FORMAT_MARKDOWN] = "markdown",
	};
	struct output *output = target;
	size_t index;

	TRY(choose_word(value, "format", names, last + 1, &index));
	output->format = index;
	if (index == FORMAT_MARKDOWN)
		output->bold = output->faint = output->plain = "";
	return NULL;
}

static struct error *option_format(void *target, const char *value)
{
	return choose_format(target, value, FORMAT_JSON);
}

static struct error *option_format_or_markdown(void *target, const char *value)
{
	return choose_format(target, value, FORMAT_MARKDOWN);
}

void output_add_format_option_with_markdown(struct output *output, struct options *options)
{
	const struct option_spec specs[] = {
		{ "format", 0, "FORMAT", "table (the default), csv, json or markdown",
		  option_format_or_markdown, output },
	};

	options_add(options, specs);
}

void output_add_format_option(struct output *output, struct options *options)
{
	const struct option_spec specs[] = {
		{ "format", 0, "FORMAT", "table (the default), csv or json", option_format,
		  output },
	};

	options_add(options, specs);
}

void show_output_tail(const struct output_tail *tail)
{
	AUTO(free) char *text = mem_copy(tail->kept.items, tail->kept.count);

	if (tail->kept.count == OUTPUT_TAIL_SIZE)
		note(&all_diagnostics, NOTE_INFO, "only the end of the command's output was kept");
	for (char *rest = text; rest && *rest;) {
		AUTO(free) char *line = text_printable(strsep(&rest, "\n"));

		fprintf(stderr, "%s\n", line);
	}
}
