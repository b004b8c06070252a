// cli/machine.c: `hwprof machine`.
#include "machine/machine.h"
#include "cli/output.h"
#include "machine/check/check.h"

static struct error *run(int argc, char **argv)
{
	SCOPED(options_deinit) struct options options = { 0 };
	struct output output = standard_output();
	bool wants_check = false;
	const struct option_spec specs[] = {
		{ "check", 0, NULL, "Run known loops, to see which events and groups count right",
		  option_set, &wants_check },
	};

	options_add(&options, specs);
	output_add_format_option(&output, &options);
	options_parse(&options, &machine_command, argc, argv);
	if (options.operand_count)
		return error_usage("machine takes only options");
	return wants_check ? machine_check(&output) : machine_describe(&output);
}

const struct command machine_command = {
	.name = "machine",
	.summary = "Describe this machine, and what can be measured on it",
	.usage = "[OPTIONS]",
	.examples = "  hwprof machine\n"
		    "  sudo hwprof machine --check\n"
		    "  sudo hwprof machine --format json\n",
	.run = run,
};
