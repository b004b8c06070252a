// cli/command.h: the commands, each defined in the file of its name.
#pragma once

#include "cli/messages.h"

#define DEFAULT_TRACE "hwprof.data"

enum exit_status {
	STATUS_DONE,
	STATUS_FAILED,
	STATUS_USAGE,
	STATUS_REGRESSION,
	STATUS_UNDECIDED,
	// A failure of a command that otherwise passes on a program's status, or a lack of memory.
	STATUS_OWN_FAILURE = 125,
};

struct command {
	const char *name, *summary;
	const char *usage; // What follows the name.
	const char *examples;
	// Set one of these. The second is for a command with exit statuses of its own.
	struct error *(*run)(int argc, char **argv);
	int (*run_for_status)(int argc, char **argv);
};

// argv[0] is the command's name. Prints any error, and returns the exit status.
static inline int command_run(const struct command *command, int argc, char **argv)
{
	if (command->run_for_status)
		return command->run_for_status(argc, argv);
	return exit_status_of(command->run(argc, argv));
}

extern const struct command report_command;
extern const struct command annotate_command;
extern const struct command top_command;
extern const struct command export_command;
extern const struct command script_command;
extern const struct command info_command;
extern const struct command pack_command;
extern const struct command push_command;
extern const struct command record_command;
extern const struct command compare_command;
extern const struct command diff_command;
extern const struct command stat_command;
extern const struct command import_command;
extern const struct command cache_command;
extern const struct command list_command;
extern const struct command machine_command;
extern const struct command membench_command;
