#include "record/sources/preload/translator.h"

#include <sys/param.h>

#include "base/clock.h"

#define MAX_CPU_TIME (1000000 * NS_PER_SECOND) // In one message.

enum {
	SKIPPED_SAMPLES_TO_WARN = 25,
	MAX_TASK_ID = 1 << 22, // The kernel's limit.
};

// A message, and what it is about.
struct message_context {
	const struct received_message *received;
	const struct message *message;
	struct preloaded_process *process;
	struct preloaded_thread *thread;
};

void translator_init(struct translator *translator, const struct translator_setup *setup)
{
	*translator = (struct translator){ .setup = *setup,
					   .tasks = { setup->producer, .segment = setup->segment },
					   .omissions.producer = setup->producer,
					   .omissions.has_heap = setup->settings->heap_interval,
					   .resident.producer = setup->producer,
					   .enabled_at = UINT64_MAX };
	if (setup->settings->heap_interval)
		resident_watch(&translator->resident, setup->command);
}

void translator_deinit(struct translator *translator)
{
	preloaded_tasks_deinit(&translator->tasks);
	resident_deinit(&translator->resident);
	intern_free(&translator->balances);
	vector_free(&translator->ranges);
}

static void observe(const struct translator *translator, const struct message *message,
		    struct observation observed)
{
	observed.pid = message->pid;
	observed.tid = message->tid;
	observed.time = translator->time;
	producer_add(translator->setup.producer, &observed);
}

static void apply_snapshot(struct translator *translator, struct preloaded_process *process)
{
	if (process->pending.text && *process->pending.text)
		snapshots_add(&process->snapshots, process->pending, translator->setup.producer,
			      translator->watermark);
	free(TAKE(process->pending.text));
}

void translator_apply_snapshots(struct translator *translator)
{
	vector_each (entry, &translator->tasks.processes) {
		if (entry->process)
			apply_snapshot(translator, entry->process);
	}
}

void translator_take_snapshots(struct translator *translator)
{
	vector_each (entry, &translator->tasks.processes) {
		struct preloaded_process *process = entry->process;

		if (!process || !process->needs_snapshot_of || process->is_leaving)
			continue;
		// The thread may have ended.
		char *text = preloaded_read_maps(&translator->tasks, process->needs_snapshot_of)
				     ?: preloaded_read_maps(&translator->tasks, process->pid);

		preloaded_offer_snapshot(
			process, (struct snapshot){ process->pid, process->needs_snapshot_of,
						    clock_ns(CLOCK_MONOTONIC), text });
	}
}

static void observe_fork(const struct translator *translator, const struct message *message)
{
	observe(translator, message,
		(struct observation){ OBSERVED_FORK,
				      .fork = { message->parent_pid, message->parent_tid } });
}

static void start_program(struct translator *translator, const struct received_message *received)
{
	const struct message *message = &received->message;

	// A child of posix_spawn or system has had no chance to report its own start.
	if (!preloaded_find(&translator->tasks, message->pid) &&
	    preloaded_find(&translator->tasks, message->parent_pid))
		observe_fork(translator, message);
	preloaded_start(&translator->tasks, message->pid, translator->time)->program =
		task_name_of(message->name);
	observe(translator, message,
		(struct observation){ OBSERVED_NAME, .name = { message->name, .is_exec = true } });
	if (received->body.size && !translator->setup.settings->omit_arguments)
		observe(translator, message,
			(struct observation){ OBSERVED_ARGUMENTS,
					      .arguments = { received->body, translator->time } });
}

static bool has_stacks(const struct translator *translator)
{
	return translator->setup.settings->call_graph != CALL_GRAPH_NONE;
}

static void add_sample(struct translator *translator, const struct message_context *context,
		       uint64_t weight)
{
	if (translator->time < translator->enabled_at)
		return;
	struct observed_sample sample =
		message_sample(context->received, has_stacks(translator), &translator->ranges);

	sample.period = weight;
	context->process->needs_snapshot_of = context->message->tid;
	observe(translator, context->message,
		(struct observation){ OBSERVED_SAMPLE, .sample = sample });
}

// A child of fork is left out until it allocates: one of vfork would count its parent's memory
// again.
static void read_for_heap(struct translator *translator, const struct received_message *received)
{
	const struct message *message = &received->message;
	struct observed_heap change;
	struct observation observed;

	if (message->kind == MESSAGE_PROCESS_END)
		resident_forget(&translator->resident, message->pid);
	else if (message->kind == MESSAGE_PROGRAM || message->heap.block.address)
		resident_watch(&translator->resident, message->pid);
	if (message->kind >= MESSAGE_ALLOCATED &&
	    message_heap_change(received, &translator->ranges, &change, &observed))
		observe(translator, message, observed);
}

// As early as it can have been, so that its heap is not added to that of what came next.
void translator_end_killed(struct translator *translator)
{
	vector_each (pid, &translator->resident.ended) {
		struct preloaded_process *process = preloaded_find(&translator->tasks, *pid);

		resident_forget(&translator->resident, *pid);
		if (process)
			preloaded_end(&translator->tasks, process,
				      MAX(process->last_message, translator->watermark + 1));
	}
	translator->resident.ended.count = 0;
}

static void add_unknown_time(struct translator *translator, const struct message *message,
			     uint64_t cpu_time)
{
	struct observed_sample sample = {
		.mode = MODE_OTHER,
		.period = cpu_time,
		.user.kind = has_stacks(translator) ? USER_STACK_UNKNOWN : USER_STACK_NOT_ASKED,
	};

	if (cpu_time && translator->time >= translator->enabled_at)
		observe(translator, message,
			(struct observation){ OBSERVED_SAMPLE, .sample = sample });
}

static void on_sample(struct translator *translator, const struct message_context *context)
{
	const struct message *message = context->message;
	struct preloaded_thread *thread = context->thread;
	struct program_balance *balance =
		&intern_item(&translator->balances, context->process->program)->running;

	add_sample(translator, context,
		   weigh_sample(&thread->account, balance,
				thread->account.cpu_time + message->cpu_time,
				translator->setup.period));
	thread->skipped_samples += message->skipped;
	if (thread->skipped_samples >= SKIPPED_SAMPLES_TO_WARN)
		omissions_warn(&translator->omissions, OMITTED_COSTLY_SAMPLES, message->name, NULL);
}

// Loading is weighed as a short thread of its own, so that its time goes to no other code.
static void on_loaded(struct translator *translator, const struct message_context *context)
{
	const struct message *message = context->message;
	struct program_balance *balance =
		&intern_item(&translator->balances, context->process->program)->loading;
	struct thread_account account = { 0 };
	uint64_t period = translator->setup.period;

	if (message->is_sample)
		add_sample(translator, context,
			   weigh_sample(&account, balance, message->cpu_time, period));
	add_unknown_time(translator, message,
			 weigh_end(&account, balance, message->cpu_time, period));
}

static void on_mappings(struct translator *translator, const struct message_context *context)
{
	const struct message *message = context->message;
	AUTO(free) char *text = mem_strdup((const char *)context->received->body.data);

	snapshots_add(&context->process->snapshots,
		      (struct snapshot){ message->pid, message->tid, translator->time, text },
		      translator->setup.producer, translator->watermark);
	context->process->needs_snapshot_of = 0;
}

static void close_account(struct translator *translator, const struct message_context *context)
{
	const struct message *message = context->message;
	struct program_balance *balance =
		&intern_item(&translator->balances, context->process->program)->running;
	struct thread_account *account = &context->thread->account;

	add_unknown_time(translator, message,
			 weigh_end(account, balance, account->cpu_time + message->cpu_time,
				   translator->setup.period));
	*account = (struct thread_account){ 0 };
	add_unknown_time(translator, message, message->unseen_time);
	if (message->unseen_time)
		omissions_warn(&translator->omissions, OMITTED_UNSEEN_TIME,
			       context->process->program.text, NULL);
}

static struct error *hand_to_tracer(const struct translator *translator, uint32_t tid)
{
	AUTO(free) char *maps = preloaded_read_maps(&translator->tasks, tid);

	if (!maps)
		return error_new("hwprof may not look into the process that starts it; use sudo");
	return tracer_adopt(translator->setup.tracer, (pid_t)tid);
}

static void adopt(struct translator *translator, const struct message *message)
{
	// Once the thread has stopped waiting, it is running some program, and must be left alone.
	if (clock_ns(CLOCK_MONOTONIC) > translator->time + ADOPTION_TIMEOUT_NS / 4 * 3) {
		omissions_warn(&translator->omissions, OMITTED_RECORDER_LATE, message->name, NULL);
		return;
	}
	AUTO(error_free) struct error *err = hand_to_tracer(translator, message->tid);

	if (err)
		omissions_warn(&translator->omissions, OMITTED_TRACER_REFUSED, message->name,
			       err->message);
	else if (message->kind == MESSAGE_ADOPT)
		preloaded_forget(&translator->tasks, message->pid, translator->time);
}

static void handle_message(struct translator *translator, const struct message_context *context)
{
	struct preloaded_process *process = context->process;
	uint32_t kind = context->message->kind;

	process->last_message = translator->time;
	if (kind < MESSAGE_ALLOCATED)
		process->is_leaving = kind == MESSAGE_BEFORE_EXEC;
	else if (context->message->heap.thinning)
		process->needs_snapshot_of = context->message->tid;
	preloaded_rename(&translator->tasks, process, context->thread, context->message->name,
			 translator->time);
	if (kind == MESSAGE_LOADED)
		on_loaded(translator, context);
	else if (kind == MESSAGE_SAMPLE)
		on_sample(translator, context);
	else if (kind == MESSAGE_MAPPINGS)
		on_mappings(translator, context);
	else if (translator->setup.period &&
		 (kind == MESSAGE_BEFORE_EXEC || kind == MESSAGE_THREAD_END ||
		  kind == MESSAGE_PROCESS_END))
		close_account(translator, context);

	if (kind == MESSAGE_THREAD_END)
		preloaded_end_thread(&translator->tasks, process, context->thread,
				     translator->time);
	else if (kind == MESSAGE_PROCESS_END)
		preloaded_end(&translator->tasks, process, translator->time);
}

static void settle_snapshot(struct translator *translator, struct preloaded_process *process,
			    uint32_t kind)
{
	if (translator->time > process->pending.time)
		apply_snapshot(translator, process);
	else if (kind == MESSAGE_MAPPINGS || kind == MESSAGE_BEFORE_EXEC)
		free(TAKE(process->pending.text));
}

// The first message of a process may have been dropped.
static struct preloaded_process *process_of(struct translator *translator,
					    const struct message *message)
{
	struct preloaded_process *process = preloaded_find(&translator->tasks, message->pid);

	if (process && (message->kind != MESSAGE_START || message->pid != message->tid))
		return process;
	process = preloaded_start(&translator->tasks, message->pid, translator->time);
	process->program = task_name_of(message->name);
	return process;
}

static bool is_possible(const struct translator *translator, const struct message *message)
{
	enum message_kind kind = message->kind;
	bool needs_timers = kind == MESSAGE_SAMPLE || kind == MESSAGE_LOADED ||
			    kind == MESSAGE_ADOPT || kind == MESSAGE_ADOPT_CHILD ||
			    kind == MESSAGE_CANCEL_ADOPTION;

	if (needs_timers && !translator->setup.period)
		return false;
	return message->pid - 1 < MAX_TASK_ID && message->tid - 1 < MAX_TASK_ID &&
	       message->cpu_time < MAX_CPU_TIME && message->unseen_time < MAX_CPU_TIME;
}

void translator_read(struct translator *translator, const struct received_message *received)
{
	const struct message *message = &received->message;
	uint64_t earliest = MAX(translator->time, translator->watermark) + 1;

	// Times must keep to the order of the messages, also from another time namespace.
	translator->time = MAX(MIN(message->time, clock_ns(CLOCK_MONOTONIC)), earliest);
	if (message->kind == MESSAGE_NOT_SAMPLED) {
		omissions_warn(&translator->omissions, message->omission, message->name, NULL);
		return;
	}
	if (message->kind == MESSAGE_STOP_PERF_CLOCKS || !is_possible(translator, message))
		return;
	if (translator->setup.settings->heap_interval)
		read_for_heap(translator, received);
	if (translator->setup.takes_only_heap)
		return;
	if (message->kind == MESSAGE_ADOPT || message->kind == MESSAGE_ADOPT_CHILD) {
		adopt(translator, message);
		return;
	}
	if (message->kind == MESSAGE_CANCEL_ADOPTION) {
		tracer_cancel_adoption(translator->setup.tracer, (pid_t)message->tid);
		return;
	}
	if (message->kind == MESSAGE_START)
		observe_fork(translator, message);
	else if (message->kind == MESSAGE_PROGRAM)
		start_program(translator, received);

	struct preloaded_process *process = process_of(translator, message);

	settle_snapshot(translator, process, message->kind);
	handle_message(translator,
		       &(struct message_context){ received, message, process,
						  preloaded_thread(process, message->tid) });
}
