#include "cli/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/targets.h"
#include "record/record.h"

struct recorder {
	struct record_settings settings;
	bool wants_stacks;
	pid_t pid;
	int trace;
	struct output_tail output;
};

struct recorder *recorder_create(void)
{
	struct recorder *recorder = mem_zalloc(sizeof(*recorder));

	recorder->settings = (struct record_settings){ .output = "-", .repeat = 1 };
	recorder->trace = recorder->output.fd = -1;
	return recorder;
}

void recorder_destroy(struct recorder *recorder)
{
	if (!recorder)
		return;
	fd_close(&recorder->trace);
	output_tail_deinit(&recorder->output);
	events_free(&recorder->settings.events);
	target_deinit(&recorder->settings.target);
	free(recorder);
}

void recorder_add_options(struct recorder *recorder, struct options *options)
{
	struct record_settings *settings = &recorder->settings;
	const struct option_spec specs[] = {
		{ NULL, 'g', NULL, "Record call stacks", option_set, &recorder->wants_stacks },
		{ "off-cpu", 0, NULL, "Show where threads wait, and where they run", option_set,
		  &settings->off_cpu },
		{ "heap", 0, "[=BYTES]", "Show who allocated the memory that is in use now",
		  option_heap, settings },
		{ "event", 'e', "EVENTS", "What to sample (cycles, or else cpu-clock)",
		  option_events, &settings->events },
		{ "freq", 'F', "HZ", "Samples a second for each thread (999)", option_rate,
		  &settings->frequency },
	};

	options_add(options, specs);
	target_add_options(&settings->target, options);
}

// In a session of its own, so that neither it nor the command can reach /dev/tty, and one signal
// reaches all that the command has started.
static _Noreturn void run_child(const struct recorder *recorder, int trace, int output)
{
	struct record_result result;

	setsid();
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	close(recorder->trace);
	dup2(trace, STDOUT_FILENO);
	if (output >= 0)
		output_tail_enter(&recorder->output, output);

	int status = exit_status_of(record(&recorder->settings, &all_diagnostics, &result));

	if (status == STATUS_DONE && result.status && result.status != 128 + SIGTERM)
		note(&all_diagnostics, NOTE_INFO, "the command ended with status %d",
		     result.status);
	_exit(status);
}

static struct error *open_pipe(int *reading, int *writing)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return error_system(errno, "cannot start the recorder");
	*reading = ends[0];
	*writing = ends[1];
	return NULL;
}

struct error *recorder_start(struct recorder *recorder, char *const *command,
			     bool terminal_is_in_use)
{
	struct record_settings *settings = &recorder->settings;
	SCOPED(fd_close) int trace = -1;
	SCOPED(fd_close) int output = -1;

	settings->command = command;
	settings->call_graph =
		recorder->wants_stacks || settings->off_cpu || settings->heap_interval
			? CALL_GRAPH_UNWIND
			: CALL_GRAPH_NONE;
	settings->target.all_cpus |= !command[0] && target_is_command(&settings->target);
	TRY(target_check(&settings->target));
	TRY(check_heap_target(settings));
	if (settings->heap_interval && !settings_ask_only_for_heap(settings))
		return error_usage("top --heap shows nothing else; drop -e, -F and --off-cpu");
	TRY(open_pipe(&recorder->trace, &trace));
	if (terminal_is_in_use)
		TRY(output_tail_open(&recorder->output, &output));
	signal(SIGCHLD, SIG_DFL); // If it were ignored, the exit status would be discarded.
	recorder->pid = fork();
	if (!recorder->pid)
		run_child(recorder, trace, output);
	return recorder->pid < 0 ? error_system(errno, "cannot start the recorder") : NULL;
}

bool recorder_has_waits(const struct recorder *recorder)
{
	return recorder->settings.off_cpu;
}

bool recorder_has_heap(const struct recorder *recorder)
{
	return recorder->settings.heap_interval;
}

int recorder_trace_fd(const struct recorder *recorder)
{
	return recorder->trace;
}

int recorder_output_fd(const struct recorder *recorder)
{
	return recorder->output.fd;
}

const byte_buffer *recorder_read_output(struct recorder *recorder)
{
	output_tail_read(&recorder->output);
	return &recorder->output.kept;
}

void recorder_stop(const struct recorder *recorder, bool insists)
{
	int number = insists ? SIGKILL : SIGTERM;

	if (kill(-recorder->pid, number)) // It has no session yet.
		kill(recorder->pid, number);
}

int recorder_finish(struct recorder *recorder)
{
	int status = 0;

	waitpid(recorder->pid, &status, 0);
	output_tail_read(&recorder->output);
	show_output_tail(&recorder->output);
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	if (WTERMSIG(status) == SIGTERM) // It was stopped before it had begun.
		return STATUS_DONE;
	return exit_status_of(
		error_new("the recorder was killed: %s", strsignal(WTERMSIG(status))));
}
