#include "cli/options.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/parse.h"
#include "base/suggest.h"
#include "cli/messages.h"

enum {
	FIRST_LONG_CODE = 256,
	HELP_COLUMN = 30
};

#define LONGEST_TIME (UINT64_C(1) << 60) // 36 years, so that sums of times cannot overflow.

void options_add_specs(struct options *options, const struct option_spec *specs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		vector_push(&options->specs, specs[i]);
}

void options_deinit(struct options *options)
{
	vector_free(&options->specs);
}

static void print_option(const struct option_spec *spec)
{
	int width = printf("  ");

	if (spec->letter)
		width += printf("-%c%s", spec->letter, spec->name ? ", " : "");
	if (spec->name)
		width += printf("%s--%s", spec->letter ? "" : "    ", spec->name);
	if (spec->value)
		width += printf(" %s", spec->value);
	if (width >= HELP_COLUMN - 1) {
		putchar('\n');
		width = 0;
	}
	for (const char *line = spec->help; *line; width = 0) {
		int length = strcspn(line, "\n");

		printf("%*s%.*s\n", HELP_COLUMN - width, "", length, line);
		line += length + (line[length] == '\n');
	}
}

static void print_help(const struct options *options, const struct command *command)
{
	printf("Usage: hwprof %s %s\n\n%s.\n\nOptions:\n", command->name, command->usage,
	       command->summary);
	vector_each (spec, &options->specs) {
		if (spec->handle && spec->help)
			print_option(spec);
	}
	printf("\nExamples:\n%s", command->examples);
}

static int argument_kind(const struct option_spec *spec)
{
	if (!spec->handle || (spec->value && spec->value[0] == '['))
		return optional_argument;
	return spec->value ? required_argument : no_argument;
}

static const struct option_spec *spec_of_code(const struct options *options, int code)
{
	if (code >= FIRST_LONG_CODE)
		return &options->specs.items[code - FIRST_LONG_CODE];
	vector_each (spec, &options->specs) {
		if (code && spec->letter == code)
			return spec;
	}
	return NULL;
}

static char *spelling(const struct option_spec *spec, int code)
{
	return code >= FIRST_LONG_CODE ? mem_printf("--%s", spec->name) : mem_printf("-%c", code);
}

static struct error *explain_refusal(const struct options *options, const struct command *command,
				     const char *word)
{
	AUTO(free) char *see_help = mem_printf("see `hwprof %s --help`", command->name);
	const struct option_spec *known = spec_of_code(options, optopt);

	if (known) {
		AUTO(free) char *option = spelling(known, optopt);

		if (known->value)
			return error_usage("%s needs a value: %s %s", option, option, known->value);
		return error_usage("%s takes no value", option);
	}
	if (optopt)
		return error_usage("unknown option '-%c'; %s", optopt, see_help);

	AUTO(free) char *name = mem_copy(word + 2, strcspn(word + 2, "="));
	struct suggestion nearest = { .typed = name };

	vector_each (spec, &options->specs) {
		if (spec->name && spec->handle)
			suggestion_offer(&nearest, spec->name);
	}
	if (nearest.best)
		return error_usage("unknown option '--%s'; did you mean '--%s'?", name,
				   nearest.best);
	return error_usage("unknown option '--%s'; %s", name, see_help);
}

static struct error *apply(const struct options *options, int code, char **argv)
{
	const struct option_spec *spec = spec_of_code(options, code);
	AUTO(free) char *option = spelling(spec, code);
	const char *value = optarg;

	if (!spec->handle)
		return error_usage("perf's option %s does not exist in hwprof; %s", option,
				   spec->help);
	if (!value && spec->value && argv[optind] && options->is_optional_value &&
	    options->is_optional_value(argv[optind]))
		value = argv[optind++];
	return error_wrap(spec->handle(spec->target, value), "%s", option);
}

static struct error *parse(struct options *options, const struct command *command, int argc,
			   char **argv, const bool *wants_help)
{
	SCOPED(vector_free) VECTOR(struct option) long_options = { 0 };
	SCOPED(vector_free) byte_buffer letters = { 0 };
	const struct option_spec *operand = spec_of_code(options, OPTION_OPERAND);

	if (options->stop_at_operand)
		vector_push(&letters, '+');
	else if (operand)
		vector_push(&letters, '-');
	vector_each (spec, &options->specs) {
		int code = FIRST_LONG_CODE + (int)(spec - options->specs.items);

		if (spec->name)
			vector_push(&long_options,
				    (struct option){ spec->name, argument_kind(spec), NULL, code });
		if (spec->letter) {
			vector_push(&letters, spec->letter);
			buffer_append(&letters, "::", argument_kind(spec));
		}
	}
	vector_push(&long_options, (struct option){ 0 });
	vector_push(&letters, '\0');

	opterr = 0;
	while (!*wants_help) {
		int code = getopt_long(argc, argv, (char *)letters.items, long_options.items, NULL);

		if (code == -1)
			break;
		TRY(code == '?' ? explain_refusal(options, command, argv[optind - 1])
				: apply(options, code, argv));
	}
	// getopt leaves the words after `--`.
	while (!*wants_help && operand && optind < argc)
		TRY(operand->handle(operand->target, argv[optind++]));
	options->operands = argv + optind;
	options->operand_count = argc - optind;
	return NULL;
}

void options_parse(struct options *options, const struct command *command, int argc, char **argv)
{
	bool wants_help = false;

	vector_push(&options->specs, (struct option_spec){ "help", 'h', NULL, "Show this text",
							   option_set, &wants_help });
	struct error *err = parse(options, command, argc, argv, &wants_help);

	if (wants_help)
		print_help(options, command);
	options->specs.count--;
	if (err || wants_help)
		exit(finish_output(exit_status_of(err)));
}

struct error *option_set(void *target, const char *value)
{
	(void)value;
	*(bool *)target = true;
	return NULL;
}

struct error *option_clear(void *target, const char *value)
{
	(void)value;
	*(bool *)target = false;
	return NULL;
}

struct error *option_ignore(void *target, const char *value)
{
	(void)target;
	(void)value;
	return NULL;
}

struct error *option_text(void *target, const char *value)
{
	*(const char **)target = value;
	return NULL;
}

struct error *option_positive(void *target, const char *value)
{
	uint64_t *count = target;

	if (!parse_amount(value, count) || !*count)
		return error_usage("'%s' is not a whole number above 0", value);
	return NULL;
}

struct error *option_size(void *target, const char *value)
{
	uint64_t *size = target;

	if (!parse_size(value, size) || !*size)
		return error_usage("'%s' is not a size such as 512K or 8M", value);
	return NULL;
}

struct error *option_rate(void *target, const char *value)
{
	uint64_t *hertz = target;

	if (!parse_rate(value, hertz) || !*hertz)
		return error_usage("'%s' is not a whole rate above 0, such as 999 or 4k", value);
	return NULL;
}

struct error *option_percent(void *target, const char *value)
{
	if (!parse_percent(value, target))
		return error_usage("'%s' is not a percentage of 0 or more, such as 5 or 0.5%%",
				   value);
	return NULL;
}

static struct error *store_time(uint64_t *out, const char *value, uint64_t bare_unit)
{
	if (!parse_time(value, bare_unit, out))
		return error_usage("'%s' is not a time such as 500ms, 1.5s or 2m", value);
	return *out > LONGEST_TIME ? error_usage("'%s' is too long", value) : NULL;
}

struct error *option_milliseconds(void *target, const char *value)
{
	return store_time(target, value, NS_PER_MS);
}

struct error *option_duration(void *target, const char *value)
{
	TRY(store_time(target, value, NS_PER_SECOND));
	return *(uint64_t *)target ? NULL : error_usage("it must be more than 0 seconds");
}
