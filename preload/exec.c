// A program that can take the library gets it through its environment. Any other is handed to the
// tracer just before it starts. All of this may run in a child of vfork or in a signal handler, so
// it keeps its data on the stack.
#include "preload/exec.h"

#include <alloca.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <unistd.h>

#include "preload/process.h"
#include "preload/sample.h"

// One call of any function that starts a program.
struct start {
	enum {
		CALL_EXECVE,
		CALL_EXECVPE,
		CALL_EXECVEAT,
		CALL_FEXECVE,
		CALL_SPAWN,
		CALL_SPAWNP
	} function;
	int folder, flags;
	const char *path;
	char *const *arguments, *const *variables;
	pid_t *pid;
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attributes;
};

static bool is_spawn(const struct start *start)
{
	return start->function == CALL_SPAWN || start->function == CALL_SPAWNP;
}

static int call(const struct start *start, char *const *variables)
{
	switch (start->function) {
	case CALL_EXECVE:
		return NEXT(execve)(start->path, start->arguments, variables);
	case CALL_EXECVPE:
		return NEXT(execvpe)(start->path, start->arguments, variables);
	case CALL_EXECVEAT:
		return NEXT(execveat)(start->folder, start->path, start->arguments, variables,
				      start->flags);
	case CALL_FEXECVE:
		return NEXT(fexecve)(start->folder, start->arguments, variables);
	default:
		return (start->function == CALL_SPAWN ? NEXT(posix_spawn) : NEXT(posix_spawnp))(
			start->pid, start->path, start->actions, start->attributes,
			start->arguments, variables);
	}
}

// In another IPC namespace, the id is that of no segment, or of a stranger's.
static bool can_reach_region(void)
{
	struct shmid_ds status = { 0 };

	KERNEL(shmctl, library.connection.segment, IPC_STAT, (long)&status);
	return status.shm_cpid == library.region->settings.recorder;
}

struct program exec_inspect(int folder, const char *path, char *const *variables)
{
	bool is_nested = library.process.is_nested;

	// The first variable is that of another recorder, and the second makes ldd's list.
	if (!path || !library_is_active() || environment_find(variables, CONNECTION_VARIABLE) ||
	    environment_find(variables, "LD_TRACE_LOADED_OBJECTS") ||
	    (!is_nested && KERNEL(getppid) &&
	     KERNEL(kill, library.region->settings.recorder, 0) == -ESRCH))
		return (struct program){ .kind = PROGRAM_MISSING };

	struct program program =
		program_inspect(folder, path, library.path, &library.region->settings.needs);

	if (program.kind == PROGRAM_TAKES_LIBRARY && !can_reach_region())
		program.kind = PROGRAM_NEEDS_TRACER;
	return program;
}

// Not inlined, so that its buffer is gone when the program starts.
__attribute__((noinline)) static struct program search_and_inspect(const struct start *start)
{
	char buffer[PATH_MAX];

	return exec_inspect(AT_FDCWD, program_search(start->path, buffer), start->variables);
}

// A recorder that is stopped holds up one program for a moment, and no other after that.
static bool ask_recorder(enum message_kind kind, const struct sampled_thread *thread,
			 const char *path)
{
	if (library.region->is_stalled)
		return false;
	struct message_writer writer = message_begin(kind, thread);

	if (!writer.message)
		return false;
	message_set_name(&writer, path);
	return message_send_and_wait(&writer);
}

static int call_traced(const struct start *start, const struct sampled_thread *thread)
{
	bool is_nested = thread->process->is_nested;

	if (library.region->settings.heap.interval)
		message_send_omission(is_nested ? OMITTED_PID_NAMESPACE : OMITTED_NO_LIBRARY,
				      start->path);
	if (!library_has_timers())
		return call(start, start->variables);
	if (!thread->process->outer_pid) {
		message_send_omission(OMITTED_PID_NAMESPACE, start->path);
		return call(start, start->variables);
	}
	KERNEL(prctl, PR_SET_PTRACER, library.region->settings.recorder);
	if (!ask_recorder(is_spawn(start) ? MESSAGE_ADOPT_CHILD : MESSAGE_ADOPT, thread,
			  start->path)) {
		message_send_omission(OMITTED_RECORDER_LATE, start->path);
		return call(start, start->variables);
	}
	int result = call(start, start->variables);

	if (result)
		ask_recorder(MESSAGE_CANCEL_ADOPTION, thread, start->path);
	return result;
}

static int call_with_library(const struct start *start, const struct program *program)
{
	struct addition addition = { start->variables, library.path, program->first_library,
				     .connection = connection_for_child(&library.connection) };

	if (!is_spawn(start))
		addition.connection.cpu_time = kernel_clock(CLOCK_THREAD_CPUTIME_ID);
	return call(start, environment_add(&addition, alloca(environment_size(&addition))));
}

static int call_unsampled(const struct start *start, const struct program *program)
{
	if (program->kind == PROGRAM_PRIVILEGED)
		message_send_omission(OMITTED_PRIVILEGED, start->path);
	int result = call(start, start->variables);

	// The child has found a program where we saw none, as after a change of folder.
	if (result == 0 && program->kind == PROGRAM_MISSING && library_is_active() &&
	    !environment_find(start->variables, CONNECTION_VARIABLE))
		message_send_omission(OMITTED_UNSEEN_START, start->path);
	return result;
}

static int call_as_needed(const struct start *start, const struct program *program,
			  const struct sampled_thread *thread)
{
	if (program->kind == PROGRAM_PRIVILEGED)
		return call_unsampled(start, program);
	if (program->kind == PROGRAM_NEEDS_TRACER || thread->process->is_nested)
		return call_traced(start, thread);
	return call_with_library(start, program);
}

static int start_program(const struct start *start)
{
	bool searches = start->function == CALL_EXECVPE || start->function == CALL_SPAWNP;
	struct program program =
		searches ? search_and_inspect(start)
			 : exec_inspect(start->folder, start->path, start->variables);

	if (program.kind == PROGRAM_MISSING)
		return call_unsampled(start, &program);
	struct sampled_thread *thread = thread_current();

	if (!thread) {
		struct sampled_process process;

		process_init(&process, &library.process);
		return call_as_needed(start, &program,
				      &(struct sampled_thread){ &process, .tid = KERNEL(gettid) });
	}
	bool had_timer = thread->timer != NO_TIMER;

	// The tracer would take a sample's signal for one of its own.
	if (is_spawn(start) && program.kind == PROGRAM_NEEDS_TRACER)
		sample_stop_timer(thread);
	else if (!is_spawn(start))
		process_report_end(thread, MESSAGE_BEFORE_EXEC);
	int result = call_as_needed(start, &program, thread);

	if (had_timer && thread->timer == NO_TIMER && library_is_active())
		sample_start_timer(thread);
	return result;
}

static int exec(int function, const char *path, char *const *arguments, char *const *variables)
{
	return start_program(&(struct start){ function, AT_FDCWD, .path = path,
					      .arguments = arguments, .variables = variables });
}

int exec_at(int folder, const char *path, char *const *arguments, char *const *variables, int flags)
{
	return start_program(&(struct start){ CALL_EXECVEAT, folder, flags, path,
					      .arguments = arguments, .variables = variables });
}

// For the functions that take their arguments one by one. With execle, the variables follow.
static int exec_list(int function, const char *path, const char *first, va_list *rest,
		     bool has_variables)
{
	size_t count = 1;
	va_list counted;

	va_copy(counted, *rest);
	for (const char *word = first; word; word = va_arg(counted, const char *))
		count++;
	va_end(counted);

	char **arguments = alloca(count * sizeof(*arguments));

	arguments[0] = (char *)first;
	for (size_t i = 1; i < count; i++)
		arguments[i] = va_arg(*rest, char *);
	return exec(function, path, arguments, has_variables ? va_arg(*rest, char **) : environ);
}

#define WRAP_LIST_FUNCTION(name, function, has_variables)                            \
	EXPORTED int name(const char *path, const char *first, ...)                  \
	{                                                                            \
		va_list rest;                                                        \
                                                                                     \
		va_start(rest, first);                                               \
		int result = exec_list(function, path, first, &rest, has_variables); \
                                                                                     \
		va_end(rest);                                                        \
		return result;                                                       \
	}

WRAP_LIST_FUNCTION(execl, CALL_EXECVE, false)
WRAP_LIST_FUNCTION(execle, CALL_EXECVE, true)
WRAP_LIST_FUNCTION(execlp, CALL_EXECVPE, false)

EXPORTED int execve(const char *path, char *const arguments[], char *const variables[])
{
	return exec(CALL_EXECVE, path, arguments, variables);
}

EXPORTED int execv(const char *path, char *const arguments[])
{
	return exec(CALL_EXECVE, path, arguments, environ);
}

EXPORTED int execvpe(const char *name, char *const arguments[], char *const variables[])
{
	return exec(CALL_EXECVPE, name, arguments, variables);
}

EXPORTED int execvp(const char *name, char *const arguments[])
{
	return exec(CALL_EXECVPE, name, arguments, environ);
}

EXPORTED int execveat(int folder, const char *path, char *const arguments[],
		      char *const variables[], int flags)
{
	return exec_at(folder, path, arguments, variables, flags);
}

EXPORTED int fexecve(int fd, char *const arguments[], char *const variables[])
{
	return start_program(&(struct start){ CALL_FEXECVE, fd, .path = "", .arguments = arguments,
					      .variables = variables });
}

EXPORTED int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
			 const posix_spawnattr_t *attributes, char *const arguments[],
			 char *const variables[])
{
	return start_program(&(struct start){ CALL_SPAWN, AT_FDCWD, 0, path, arguments, variables,
					      pid, actions, attributes });
}

EXPORTED int posix_spawnp(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,
			  const posix_spawnattr_t *attributes, char *const arguments[],
			  char *const variables[])
{
	return start_program(&(struct start){ CALL_SPAWNP, AT_FDCWD, 0, name, arguments, variables,
					      pid, actions, attributes });
}
