#include "cli/messages.h"

#include <curses.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/command.h"

static void print_line(const char *label, const char *text)
{
	AUTO(free) char *printable = text_printable(text);

	fprintf(stderr, "hwprof: %s%s\n", label, printable);
}

static void print_note(void *context, enum note_kind kind, const char *text)
{
	(void)context;
	if (kind != NOTE_PROGRESS) {
		print_line(kind == NOTE_WARNING ? "warning: " : "", text);
	} else if (isatty(STDERR_FILENO)) {
		AUTO(free) char *printable = text_printable(text);

		fprintf(stderr, "\r\033[K%s\r", printable);
	}
}

static void print_warning(void *context, enum note_kind kind, const char *text)
{
	if (kind == NOTE_WARNING)
		print_note(context, kind, text);
}

const struct diagnostics all_diagnostics = { .emit = print_note };
const struct diagnostics warnings_only = { .emit = print_warning };

static volatile sig_atomic_t has_broken_pipe;

static void note_broken_pipe(int number)
{
	(void)number;
	has_broken_pipe = true;
}

// Unlike a blocked or ignored signal, a handler does not pass on to a command that hwprof starts.
void defer_broken_pipe(void)
{
	if (signal(SIGPIPE, note_broken_pipe) == SIG_IGN)
		signal(SIGPIPE, SIG_IGN);
}

static void end_if_pipe_broke(void)
{
	if (!has_broken_pipe)
		return;
	signal(SIGPIPE, SIG_DFL);
	raise(SIGPIPE);
}

int exit_status_of(struct error *err)
{
	if (!err)
		return STATUS_DONE;
	if (err->code == EPIPE)
		end_if_pipe_broke();

	int status = err->usage ? STATUS_USAGE : STATUS_FAILED;

	print_line("", err->message);
	error_free(err);
	return status;
}

int finish_output(int status)
{
	if (!fflush(stdout) && !ferror(stdout))
		return status;
	end_if_pipe_broke();
	return exit_status_of(error_system(errno, "cannot write the output"));
}

// It allocates nothing and runs no exit handlers, because other threads are still at work. A
// command that hwprof has started is left to run on.
void mem_exhausted(void)
{
	static const char message[] =
		"hwprof: out of memory; free some, or raise the limit (`ulimit -v`, `ulimit -d`)\n";

	if (stdscr && !isendwin()) // The browser's screen would hide the message.
		endwin();
	(void)!write(STDERR_FILENO, message, sizeof(message) - 1);
	_exit(STATUS_OWN_FAILURE);
}
