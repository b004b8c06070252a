// cli/main.c: finds the command and runs it.
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "base/suggest.h"
#include "base/version.h"
#include "cli/command.h"
#include "cli/messages.h"

// clang-format off
static const struct command *const commands[] = {
	&record_command,
	&report_command,
	&annotate_command,
	&top_command,
	&diff_command,
	&compare_command,
	&stat_command,
	&export_command,
	&script_command,
	&info_command,
	&import_command,
	&pack_command,
	&push_command,
	&list_command,
	&machine_command,
	&membench_command,
	&cache_command,
};
// clang-format on

static const struct {
	const char *name, *instead;
} perf_commands[] = {
	{ "archive", "use `hwprof pack`" },
	{ "buildid-cache", "use `hwprof cache`" },
	{ "buildid-list", "use `hwprof info --format json`" },
	{ "evlist", "use `hwprof info`" },
	{ "inject", "a jitdump is read while recording, so leave it out" },
	{ "lock", "use `hwprof record --off-cpu`" },
	{ "sched", "use `hwprof record --off-cpu`" },
	{ "trace", "use `hwprof record -g`, then `hwprof report --sort syscall`" },
	{ "mem", "use `hwprof record -d -W`, then `hwprof report --mem-mode`" },
	{ "c2c", "use `hwprof record -d -W`, then `hwprof report --sharing`" },
};

static int print_overview(void)
{
	printf("Usage: hwprof COMMAND [OPTIONS]\n\nA sampling profiler for Linux.\n\nCommands:\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %-10s%s\n", commands[i]->name, commands[i]->summary);
	printf("\nTo start:\n"
	       "  hwprof record -g ./app\n"
	       "  hwprof report --sort dso,sym\n\n"
	       "`hwprof COMMAND --help` gives a command's options, with examples.\n");
	return STATUS_DONE;
}

static int dispatch(int argc, char **argv)
{
	static char help_option[] = "--help";

	if (!argc || strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0)
		return print_overview();
	if (strcmp(argv[0], "help") == 0)
		return argc == 1 ? print_overview()
				 : dispatch(2, (char *[]){ argv[1], help_option, NULL });
	if (strcmp(argv[0], "--version") == 0 || strcmp(argv[0], "version") == 0) {
		printf("hwprof %s\n", HWPROF_VERSION);
		return STATUS_DONE;
	}

	for (size_t i = 0; i < ARRAY_SIZE(perf_commands); i++) {
		if (strcmp(argv[0], perf_commands[i].name) == 0)
			return exit_status_of(error_usage("'%s' is a command of perf's; %s",
							  argv[0], perf_commands[i].instead));
	}

	struct suggestion nearest = { .typed = argv[0] };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (strcmp(argv[0], commands[i]->name) == 0)
			return command_run(commands[i], argc, argv);
		suggestion_offer(&nearest, commands[i]->name);
	}
	return exit_status_of(suggestion_error(&nearest, "command", "see `hwprof --help`"));
}

int main(int argc, char **argv)
{
	// Only for the width of characters: numbers must read the same everywhere.
	setlocale(LC_CTYPE, "C.UTF-8");
	defer_broken_pipe();
	return finish_output(dispatch(argc - 1, argv + 1));
}
