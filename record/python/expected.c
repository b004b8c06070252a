#include "record/python/expected.h"

#include "base/file.h"
#include "base/text.h"
#include "os/procfs.h"
#include "preload/program.h"
#include "record/proc_maps.h"
#include "record/python/finder.h"
#include "runtimes/python/build.h"

enum {
	FIRST_LINE_SIZE = 256 // As much as the kernel reads of a script.
};

// Programs that are given another command to run.
static const char *const launchers[] = {
	"bash",	   "chrt",    "conda",	 "dash",    "env",     "flock",	 "hatch", "ionice",
	"mpirun",  "mpiexec", "nice",	 "nohup",   "numactl", "setsid", "sh",	  "stdbuf",
	"taskset", "time",    "timeout", "unshare", "uv",      "xargs",	 "zsh",
};

static bool binary_runs_python(const struct elf_file *file)
{
	static const char library[] = "libpython3";
	struct bytes names = elf_file_section_bytes(file, ".dynstr");

	if (!python_is_in(file))
		return names.size && memmem(names.data, names.size, library, strlen(library));
	AUTO(error_free)
	struct error *unknown = python_build_read(file, &(struct python_target){ 0 });

	return !unknown;
}

static bool program_runs_python(const char *name)
{
	char buffer[PATH_MAX];
	const char *path = program_search(name, buffer);

	if (!path)
		return false;
	AUTO(elf_file_close) struct elf_file *file = elf_file_try_open(path, ELF_MAY_CHANGE);

	if (file)
		return binary_runs_python(file);
	AUTO(free) char *line = file_read_text(path, FIRST_LINE_SIZE);

	*strchrnul(line, '\n') = '\0';
	// A version manager's stand-in for the interpreter is a shell script with its name.
	return text_starts_with(line, "#!") &&
	       (strstr(line, "python") || text_starts_with(path_base(path), "python"));
}

static bool is_launcher(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(launchers); i++) {
		if (strcmp(path_base(name), launchers[i]) == 0)
			return true;
	}
	return false;
}

// The argument may be a line for a shell.
static bool argument_names_python(const char *argument)
{
	AUTO(free) char *words = mem_strdup(argument);

	for (char *rest = words; rest;) {
		const char *word = strsep(&rest, " \t\n;&|()");

		if (*word && program_runs_python(word))
			return true;
	}
	return false;
}

static bool command_runs_python(char *const *command)
{
	if (!is_launcher(command[0]))
		return program_runs_python(command[0]);
	while (*++command) {
		if (argument_names_python(*command))
			return true;
	}
	return false;
}

// Reading its memory takes the same permission as tracing it.
static bool is_traceable_python(struct python_finder *finder, pid_t tid)
{
	AUTO(free) char *maps = proc_maps_read(tid);
	struct process_status status;
	struct python_target target;
	char byte;

	return python_finder_in_maps(finder, tid, maps, &target) &&
	       procfs_read_memory(tid, target.runtime, &byte, sizeof(byte)) &&
	       procfs_read_status(tid, &status) && !status.tracer;
}

bool python_is_expected(const struct record_settings *settings)
{
	SCOPED(python_finder_deinit) struct python_finder finder = { 0 };
	SCOPED(vector_free) task_list tasks = { 0 };

	if (target_is_command(&settings->target))
		return command_runs_python(settings->command);
	target_list_processes(&settings->target, &tasks);
	vector_each (tid, &settings->target.threads)
		vector_push(&tasks, *tid);
	vector_each (tid, &tasks) {
		if (is_traceable_python(&finder, *tid))
			return true;
	}
	return false;
}
