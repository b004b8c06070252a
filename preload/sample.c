#include "preload/sample.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>

#include "preload/handler.h"
#include "preload/registers.h"
#include "preload/sigio.h"
#include "preload/stack.h"
#include "preload/weights.h"

enum {
	TIME_PER_COST = 20, // So sampling takes at most a twentieth of a thread's time.
	SHALLOW_STACK = 128 << 10,
	SIGNAL_LIMIT_PER_TIMER = 4, // So most of RLIMIT_SIGPENDING is left to the program.
	NS_PER_SECOND = 1000000000,
};

// Multiples of the golden ratio spread evenly, whichever of them are taken.
static uint64_t random_below(uint64_t limit)
{
	uint64_t count = library.connection.cookie + library.region->next_sequence;

	return (__uint128_t)(count * UINT64_C(0x9e3779b97f4a7c15)) * limit >> 64;
}

static uint64_t take_cpu_time(struct sampled_thread *thread)
{
	uint64_t cpu_time = kernel_clock(CLOCK_THREAD_CPUTIME_ID) - thread->seen_until;

	thread->seen_until += cpu_time;
	thread->process->seen_time += cpu_time;
	return cpu_time;
}

struct message_writer sample_begin_last_message(enum message_kind kind,
						struct sampled_thread *thread)
{
	uint64_t cpu_time =
		weigh_rest(&thread->weights, take_cpu_time(thread)) + thread->skipped_time;
	struct message_writer writer = message_begin(kind, thread);

	thread->skipped_time = 0;
	if (writer.message)
		writer.message->cpu_time = cpu_time;
	return writer;
}

static void send_sample(struct message_writer *writer, struct sampled_thread *thread,
			const stack_t *signal_stack)
{
	const struct region *region = library.region;

	writer->message->is_sample = true;
	if (region->settings.copies_stacks && region->is_enabled)
		stack_copy(writer, thread, writer->message->registers[SP_INDEX], signal_stack);
	thread->has_deep_script = writer->has_deep_script;
	message_send(writer);
}

static void take_sample(struct sampled_thread *thread, const ucontext_t *context, uint64_t cpu_time,
			uint64_t skipped_time)
{
	struct message_writer writer = message_begin(MESSAGE_SAMPLE, thread);

	if (!writer.message) {
		if (KERNEL(kill, library.region->settings.recorder, 0) == -ESRCH)
			library.region->is_closed = true;
		return;
	}
	writer.message->cpu_time = cpu_time + skipped_time;
	writer.message->skipped = skipped_time / (library.region->settings.tick ?: 1);
	registers_of_context(&context->uc_mcontext, writer.message->registers);
	send_sample(&writer, thread, &context->uc_stack);
	thread->process->has_new_samples = true;
}

// A deep stack takes long to copy, so some of its samples are skipped. Their time goes to the next
// sample of a deep stack, and never to one of a shallow stack, which is in other code.
static void take_or_skip_sample(struct sampled_thread *thread, const ucontext_t *context,
				uint64_t cpu_time)
{
	if (thread->stack_top - stack_pointer(&context->uc_mcontext) < SHALLOW_STACK &&
	    !thread->has_deep_script) {
		take_sample(thread, context, cpu_time, 0);
	} else if (thread->seen_until < thread->next_deep_sample_at) {
		thread->skipped_time += cpu_time;
	} else {
		take_sample(thread, context, cpu_time, thread->skipped_time);

		// The first one also pays for page faults, and says little about the next.
		uint64_t cost = thread->next_deep_sample_at
					? kernel_clock(CLOCK_THREAD_CPUTIME_ID) - thread->seen_until
					: 0;

		thread->skipped_time = 0;
		thread->next_deep_sample_at = thread->seen_until + cost * TIME_PER_COST;
	}
}

static bool is_short_of_signals(void)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	KERNEL(prlimit64, 0, RLIMIT_SIGPENDING, 0, (long)&limit);
	return library.region->queued_signals >= (int64_t)(limit.rlim_cur / SIGNAL_LIMIT_PER_TIMER);
}

static struct timespec timespec_of(uint64_t time)
{
	return (struct timespec){ time / NS_PER_SECOND, time % NS_PER_SECOND };
}

static void set_timer(int timer, uint64_t first, uint64_t interval)
{
	struct itimerspec setting = { timespec_of(interval), timespec_of(first) };

	KERNEL(timer_settime, timer, 0, (long)&setting);
}

static void on_own_signal(struct sampled_thread *thread, bool is_tick, const ucontext_t *context)
{
	const struct region_settings *settings = &library.region->settings;
	struct sample_weights *weights = &thread->weights;
	bool had_perf_clock = weights->has_perf_clock;
	uint64_t weight = (is_tick ? weigh_tick : weigh_perf_clock)(weights, take_cpu_time(thread));
	// Beside a perf clock, each tick has to be seen, to tell whether it was in the kernel.
	uint64_t interval = weights->has_perf_clock ? EVERY_TICK : settings->interval;

	if (weights->has_perf_clock != had_perf_clock)
		set_timer(thread->timer, interval, interval);
	if (!weight)
		return;
	if (settings->has_perf_clocks) // The recorder starts them when it sees samples.
		sigio_guard();
	take_or_skip_sample(thread, context, weight);
}

// NULL if the signal is late, or not ours.
static struct sampled_thread *thread_to_sample(const siginfo_t *info)
{
	if (info->si_code != SI_TIMER) {
		struct sampled_thread *thread = thread_current();

		return thread && thread->timer != NO_TIMER ? thread : NULL;
	}
	struct sampled_thread *thread = info->si_ptr;

	// Another recorder may be tracing the process, with timers of its own.
	return (uintptr_t)thread > UINT32_MAX && thread->timer == info->si_timerid ? thread : NULL;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	bool is_tick = info->si_code == SI_TIMER;

	if (!is_tick && info->si_code != POLL_IN && info->si_code != POLL_HUP) {
		if (library.glibc_action.handler)
			library.glibc_action.handler(number, info, context);
		return;
	}
	library.running_handlers++;

	struct sampled_thread *thread = thread_to_sample(info);

	if (thread && library_is_active())
		on_own_signal(thread, is_tick, context);
	else if (thread)
		sample_stop_timer(thread);
	library.running_handlers--;
}

void sample_claim_signal(void)
{
	if (!library_has_timers())
		return;
	struct kernel_sigaction found = handler_exchange(SAMPLE_SIGNAL, NULL);
	struct kernel_sigaction ours = handler_action(on_signal);

	if (found.handler == on_signal)
		return;
	if (found.flags & SA_SIGINFO)
		library.glibc_action = found;
	handler_exchange(SAMPLE_SIGNAL, &ours);
}

void sample_start_timer(struct sampled_thread *thread)
{
	struct sigevent event = { .sigev_value.sival_ptr = thread,
				  .sigev_signo = SAMPLE_SIGNAL,
				  .sigev_notify = SIGEV_THREAD_ID,
				  ._sigev_un._tid = thread->tid };
	uint64_t interval = library.region->settings.interval;
	int timer = NO_TIMER;

	if (!library_has_timers())
		return;
	if (is_short_of_signals()) {
		message_send_omission(OMITTED_SIGNAL_LIMIT, NULL);
	} else if (KERNEL(timer_create, OWN_TICK_CLOCK, (long)&event, (long)&timer)) {
		message_send_omission(OMITTED_NO_TIMER, NULL);
	} else {
		library.region->queued_signals++;
		thread->process->timer_count++;
		thread->timer = timer;
		// With a random first expiry, a short thread has its fair chance of a sample.
		set_timer(timer, 1 + random_below(interval), interval);
	}
}

void sample_stop_timer(struct sampled_thread *thread)
{
	int timer = atomic_exchange(&thread->timer, NO_TIMER);

	if (timer == NO_TIMER)
		return;
	KERNEL(timer_delete, timer);
	thread->weights.has_perf_clock = false;
	thread->process->timer_count--;
	library.region->queued_signals--;
}

// No timer could run yet, so whether one would have fired is left to chance.
void sample_loading(struct sampled_thread *thread, uint64_t cpu_time)
{
	const Elf64_Ehdr *linker = (const Elf64_Ehdr *)getauxval(AT_BASE);
	struct message_writer writer = message_begin(MESSAGE_LOADED, thread);
	uint64_t period = library_period();

	if (!writer.message)
		return;
	writer.message->cpu_time = cpu_time;
	if (!linker || random_below(period) >= cpu_time) {
		message_send(&writer);
		return;
	}
	writer.message->registers[PC_INDEX] = (uintptr_t)linker + linker->e_entry;
	writer.message->registers[SP_INDEX] = thread->stack_top - sizeof(uint64_t);
	send_sample(&writer, thread, &(stack_t){ 0 });
}
