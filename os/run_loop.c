#include "os/run_loop.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "os/run_delay.h"
#include "os/task_clock.h"

enum {
	SPARE_DESCRIPTORS = 8 // For /proc, and for the files that name the samples.
};

#define FIRST_DELAY_INTERVAL (25 * NS_PER_MS)
#define LONGEST_DELAY_INTERVAL (2 * NS_PER_SECOND)

struct loop {
	const struct run_setup *setup;
	struct run_state *run;
	VECTOR(struct measurer) opened; // Those that need `stop`.
	struct task_clock task_clock;
	struct run_delay delay;
	uint64_t delay_due_at; // Its next reading, or 0 before the first.
};

static struct error *check_spare_descriptors(void)
{
	int spares[SPARE_DESCRIPTORS], count = 0;

	while (count < SPARE_DESCRIPTORS && (spares[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
		count++;
	bool is_short = count < SPARE_DESCRIPTORS && errno == EMFILE;

	while (count)
		close(spares[--count]);
	if (is_short)
		return error_new("the events leave too few descriptors to work with; raise `ulimit "
				 "-Hn`, or choose fewer events or threads (-t)");
	return NULL;
}

static struct error *open_all(struct loop *loop)
{
	for (size_t i = 0; i < loop->setup->measurer_count; i++) {
		const struct measurer *measurer =
			vector_push(&loop->opened, loop->setup->measurers[i]);

		if (measurer->ops->open)
			TRY(measurer->ops->open(measurer->context, loop->run));
	}
	return check_spare_descriptors();
}

static void enable_all(const struct loop *loop)
{
	vector_each (measurer, &loop->opened) {
		if (measurer->ops->enable)
			measurer->ops->enable(measurer->context);
	}
}

// Lowers *deadline to the earliest time at which one of them wants to be polled again.
static struct error *poll_all(const struct loop *loop, uint64_t now, uint64_t *deadline)
{
	vector_each (measurer, &loop->opened) {
		uint64_t wake_at = NO_DEADLINE;

		if (measurer->ops->poll)
			TRY(measurer->ops->poll(measurer->context, now, &wake_at));
		*deadline = MIN(*deadline, wake_at);
	}
	return NULL;
}

static struct error *stop_all(const struct loop *loop)
{
	struct error *err = NULL;

	vector_each (measurer, &loop->opened) {
		if (measurer->ops->stop)
			err = error_first(err, measurer->ops->stop(measurer->context));
	}
	return err;
}

static struct error *release_command(const struct loop *loop)
{
	struct run_state *run = loop->run;
	struct error *err = launch_release(&run->launch);

	if (err)
		run->status = launch_status(&run->launch.result);
	return err;
}

static bool avoids_perf_events(const struct run_setup *setup)
{
	for (size_t i = 0; i < setup->measurer_count; i++) {
		if (setup->measurers[i].ops->avoids_perf_events)
			return true;
	}
	return false;
}

static struct error *start(struct loop *loop)
{
	const struct run_setup *setup = loop->setup;
	struct run_state *run = loop->run;
	struct schedule schedule = { setup->target, setup->command[0] != NULL, setup->delay,
				     setup->duration };
	bool is_command = target_is_command(setup->target);

	TRY(open_all(loop));
	if (is_command && !avoids_perf_events(setup))
		loop->task_clock = task_clock_open(run->launch.pid);
	if (!setup->delay)
		enable_all(loop);
	// A command is timed from its release, and any other target from now.
	if (!is_command)
		run_timer_init(&run->timer, schedule, &run->launch);
	if (schedule.has_command)
		TRY(release_command(loop));
	if (is_command)
		run_timer_init(&run->timer, schedule, &run->launch);
	vector_each (measurer, &loop->opened) {
		if (measurer->ops->launched)
			TRY(measurer->ops->launched(measurer->context));
	}
	return NULL;
}

// Readings come at growing intervals, so that short runs get some and long ones pay little.
static uint64_t poll_run_delay(struct loop *loop, uint64_t now)
{
	const struct target *target = loop->setup->target;
	const struct run_state *run = loop->run;
	bool is_first = !loop->delay_due_at;

	if (!run->timer.began_at || target_is_cpus(target))
		return NO_DEADLINE;
	if (now < loop->delay_due_at)
		return loop->delay_due_at;
	if (!target_is_command(target))
		run_delay_read(&loop->delay, target->processes.items, target->processes.count);
	else if (run->launch.pid && !is_first)
		run_delay_read(&loop->delay, &run->launch.pid, 1);
	if (is_first)
		run_delay_restart(&loop->delay);

	uint64_t interval = (now - MIN(now, run->timer.began_at)) / 2;

	return loop->delay_due_at =
		       now + MIN(MAX(interval, FIRST_DELAY_INTERVAL), LONGEST_DELAY_INTERVAL);
}

static struct error *poll_until_end(struct loop *loop)
{
	struct run_timer *timer = &loop->run->timer;

	for (uint64_t next_check = 0, deadline = 0;;) {
		// Read before the timer does, so that nothing is polled for a time past the end.
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		// A check may read /proc, which is too slow for every wake-up.
		if (now >= deadline) {
			enum run_timer_change change = run_timer_check(timer, &next_check);

			if (change == RUN_TIMER_ENDS)
				return NULL;
			if (change == RUN_TIMER_BEGINS && loop->setup->delay)
				enable_all(loop);
		}
		deadline = poll_run_delay(loop, now);
		deadline = MIN(deadline, next_check);
		TRY(poll_all(loop, now, &deadline));
		if (!run_timer_is_told_to_end(timer))
			launch_wait(timer->launch, deadline);
		if (run_timer_is_told_to_end(timer))
			deadline = 0;
	}
}

static struct error *measure(struct loop *loop)
{
	struct error *err = start(loop) ?: poll_until_end(loop);

	err = error_first(err, stop_all(loop));
	vector_free(&loop->opened);
	return err;
}

struct error *run_loop(const struct run_setup *setup, struct run_state *out)
{
	struct loop loop = { .setup = setup, .run = out, .task_clock.fd = -1 };

	*out = (struct run_state){ 0 };
	if (setup->command[0])
		TRY(launch_prepare(setup->command, setup->inherited, setup->output_to_stderr,
				   &out->launch));

	struct error *err = measure(&loop);

	run_timer_dismiss_command(&out->timer);
	launch_deinit(&out->launch);
	if (!err) {
		out->end = run_timer_outcome(&out->timer, &out->status);
		task_clock_correct(&loop.task_clock, &out->end);
		run_delay_estimate(&loop.delay, &out->end);
	}
	task_clock_close(&loop.task_clock);
	run_delay_deinit(&loop.delay);
	return err;
}
