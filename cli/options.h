// cli/options.h: one table per command drives both its parser and its help.
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "cli/command.h"

// Stores an option's value, which is NULL if there is none, at the target.
typedef struct error *option_handler(void *target, const char *value);

struct option_spec {
	const char *name; // May be NULL if there is a letter.
	char letter;
	const char *value; // Its name in the help, or NULL. In brackets, it is optional.
	const char *help; // NULL hides the option.
	option_handler *handle; // NULL for a flag of perf's that hwprof lacks: see PERF_ONLY.
	void *target;
};

// Use it as a spec's letter, and its handler gets each operand, in order with the options.
#define OPTION_OPERAND '\1'

// An initial value for the target of option_percent, which never stores a negative one.
#define NOT_GIVEN (-1.0)

#define PERF_ONLY(name, letter, instead)                \
	{                                               \
		name, letter, NULL, instead, NULL, NULL \
	}

struct options {
	VECTOR(struct option_spec) specs;
	bool stop_at_operand; // The operands are a command with options of its own.
	// Whether the word after an option belongs to it, when its value is optional.
	bool (*is_optional_value)(const char *word);

	char **operands; // After parsing; ends with NULL.
	size_t operand_count;
};

#define options_add(options, array) options_add_specs(options, array, ARRAY_SIZE(array))
void options_add_specs(struct options *options, const struct option_spec *specs, size_t count);
void options_deinit(struct options *options);

// Exits after printing the help, or after wrong usage.
void options_parse(struct options *options, const struct command *command, int argc, char **argv);

option_handler option_set; // bool
option_handler option_clear; // bool
option_handler option_ignore;
option_handler option_text; // const char *

// These take units: see base/parse.h.
option_handler option_positive; // uint64_t
option_handler option_rate; // uint64_t hertz, more than 0
option_handler option_size; // uint64_t bytes, more than 0
option_handler option_percent; // double, at least 0; 3% gives 3
option_handler option_milliseconds; // uint64_t nanoseconds; a bare number is milliseconds
option_handler option_duration; // uint64_t nanoseconds, more than 0; a bare number is seconds
