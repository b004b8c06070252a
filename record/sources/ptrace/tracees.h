// record/sources/ptrace/tracees.h: the traced processes and threads. ptrace does not report new
// mappings or names, so this reads them from /proc and reports what has changed.
#pragma once

#include "base/diagnostics.h"
#include "base/intern.h"
#include "record/proc_scan.h"
#include "record/queue.h"
#include "record/sources/ptrace/blocked.h"
#include "record/sources/ptrace/weights.h"

struct task_name {
	char text[16];
};

struct traced_process {
	pid_t pid;
	unsigned thread_count;
	unsigned brief_threads; // How many in a row have ended after almost no CPU time.
	struct task_name program; // The name that its latest exec gave it.
	struct known_mappings mappings;
	uint64_t vdso_end, stub; // Addresses, or 0.
	VECTOR(int) timers, orphans; // Timer ids of live threads, and those still to be deleted.
};

enum {
	NO_TIMER = -1
};

struct tracee {
	pid_t key; // Its tid.
	struct traced_process *process; // NULL once it has ended.
	struct task_name name;
	uint64_t first_sp;

	int timer;
	uint64_t interval; // As the timer has been set; 0 until it is.
	bool cannot_have_timer;
	bool is_timer_deferred; // Until it proves not to be brief.
	uint64_t next_attempt; // The earliest time at which to stop it for its timer.
	struct thread_account account;
	bool was_sampled_early; // For the timer's signal that is still pending.
	bool was_running_before; // We did not see it start.

	struct polled_thread polled;
	uint64_t silent_user_time, silent_system_time; // When it was found to give no samples.
	struct unfinished_call *unfinished; // Or NULL.

	bool was_interrupted; // We sent PTRACE_INTERRUPT, and it has not stopped yet.
	bool is_group_stopped; // By job control.
	// These two hold while one of its stops is served.
	bool was_blocked; // In the call that the latest poll found.
	bool was_overtaken; // It has reported another event since, so it must not be resumed.
};

// Each is given once.
enum tracer_warning {
	WARN_NO_TIMER,
	WARN_SIGNAL_LIMIT,
	WARN_SILENCE,
	WARN_PRIVILEGES,
	WARN_SLOWDOWN,
	WARN_CALL_CUT_SHORT,
	WARN_LATE_TIMEOUT,
};

struct tracees {
	struct producer *producer;
	struct diagnostics diagnostics;
	unsigned given_warnings;
	bool keeps_arguments;

	INTERN(struct tracee) threads;
	size_t live_count;
	INTERN(struct {
		struct task_name key;
		struct program_balance balance;
	}) programs;
	struct thread_files files;
};

void tracees_init(struct tracees *tracees, struct producer *producer, bool keeps_arguments);
PRINTF_LIKE(3)
void tracees_warn(struct tracees *tracees, enum tracer_warning warning, const char *format, ...);

// An observation of this thread, at the current time.
struct observation tracee_observation(const struct tracee *tracee, enum observation_kind kind);
const struct blocked_call *tracee_blocked_call(const struct tracee *tracee); // Or NULL.
void tracee_interrupt(struct tracee *tracee);

enum tracee_origin {
	ORIGIN_NEW, // A traced thread has just started it.
	ORIGIN_ATTACHED,
	ORIGIN_ADOPTED, // It is at the end of an exec. What it did before is reported elsewhere.
};

// A pointer to a tracee is valid until the next one is added.
struct tracee *tracees_find(struct tracees *tracees, pid_t tid); // Or NULL.
// NULL if it is gone.
struct tracee *tracees_add(struct tracees *tracees, pid_t tid, enum tracee_origin origin);
// `former_tid` is that of the thread that made the call.
struct tracee *tracees_on_exec(struct tracees *tracees, pid_t pid, pid_t former_tid);
void tracees_remove(struct tracees *tracees, struct tracee *tracee);
void tracees_forget_ended(struct tracees *tracees);

struct program_balance *tracees_balance(struct tracees *tracees, const struct tracee *tracee);

uint64_t tracees_cpu_time(struct tracees *tracees, const struct tracee *tracee);
uint64_t tracees_slices_since_poll(struct tracees *tracees, const struct tracee *tracee);

// Lends the text until the next call.
char *tracees_read(struct tracees *tracees, const struct tracee *tracee, enum thread_file kind);
// `maps` is the text that tracees_read has just given.
void tracees_notice_changes(struct tracees *tracees, struct tracee *tracee, char *maps);
void tracees_poll(struct tracees *tracees, struct tracee *tracee, struct stack_reader *wait_stacks);
