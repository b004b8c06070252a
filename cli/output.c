#include "cli/output.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/suggest.h"
#include "base/text.h"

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

static struct error *option_format(void *target, const char *value)
{
	static const char *const names[] = {
		[FORMAT_TABLE] = "table",
		[FORMAT_CSV] = "csv",
		[FORMAT_JSON] = "json",
	};
	size_t index;

	TRY(choose_word(value, "format", names, ARRAY_SIZE(names), &index));
	*(enum output_format *)target = index;
	return NULL;
}

void output_add_format_option(struct output *output, struct options *options)
{
	const struct option_spec specs[] = {
		{ "format", 0, "FORMAT", "table (the default), csv or json", option_format,
		  &output->format },
	};

	options_add(options, specs);
}
