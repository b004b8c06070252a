#include "cli/command.h"

#include "cli/messages.h"

int command_run(const struct command *command, int argc, char **argv)
{
	if (command->run_for_status)
		return command->run_for_status(argc, argv);
	return exit_status_of(command->run(argc, argv));
}
