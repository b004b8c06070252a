// cli/machine.c: `hwprof machine`.
#include "machine/machine.h"
#include "cli/output.h"

static struct error *run(int argc, char **argv)
{
	SCOPED(options_deinit) struct options options = { 0 };
	struct output output = standard_output();

	output_add_format_option(&output, &options);
	options_parse(&options, &machine_command, argc, argv);
	if (options.operand_count)
		return error_usage("machine takes only options");
	return machine_describe(&output);
}

const struct command machine_command = {
	.name = "machine",
	.summary = "Describe this machine, and what can be measured on it",
	.usage = "[OPTIONS]",
	.examples = "  hwprof machine\n"
		    "  sudo hwprof machine --format json\n",
	.run = run,
};
