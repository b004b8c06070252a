// cli/top.c: `hwprof top`.
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/reading.h"
#include "cli/recorder.h"
#include "os/launch.h"
#include "profile/quality.h"
#include "report/diagnostics/warnings.h"
#include "report/tui/live.h"
#include "report/tui/screen.h"
#include "report/tui/terminal.h"

#define TIME_TO_END (3 * NS_PER_SECOND)
#define SHORTEST_SECONDS 0.1
#define LONGEST_SECONDS 3600

enum {
	TICK_MS = 100, // How soon the end of the stream is noticed.
	DEFAULT_ENTRIES = 20,
};

struct top {
	struct report_options report;
	struct live_settings settings;
	uint64_t interval, iterations, entries;
	bool is_plain;

	struct recorder *recorder;
	struct live *live;
	int signals;
};

static struct error *option_seconds(void *target, const char *value)
{
	TRY(option_duration(target, value));

	double seconds = (double)*(uint64_t *)target / NS_PER_SECOND;

	if (seconds < SHORTEST_SECONDS || seconds > LONGEST_SECONDS)
		return error_usage("give from %g to %d seconds", SHORTEST_SECONDS, LONGEST_SECONDS);
	return NULL;
}

static void add_top_options(struct top *top, const char **sort, struct options *options)
{
	const struct option_spec specs[] = {
		{ "sort", 's', "KEYS", "One row for each value of these (comm,dso,sym)",
		  option_text, sort },
		{ "interval", 0, "TIME", "Time between updates (1s)", option_seconds,
		  &top->interval },
		{ "delay", 0, "TIME", NULL, option_seconds, &top->interval },
		{ "half-life", 0, "TIME", "The age at which a sample counts half (2s)",
		  option_seconds, &top->settings.half_life },
		{ "stdio", 0, NULL, "Print a table per interval, as without a terminal", option_set,
		  &top->is_plain },
		{ "iterations", 0, "N", "Print N tables, and stop", option_positive,
		  &top->iterations },
		{ "entries", 'E', "N", "Rows in each table (20)", option_positive, &top->entries },
		{ "percent-limit", 0, "P", "Hide rows below P percent", option_percent,
		  &top->report.percent_limit },
		{ "show-nr-samples", 'n', NULL, "Add a column of sample counts", option_set,
		  &top->report.show_samples },
	};

	options_add(options, specs);
}

static struct error *parse(struct top *top, struct reading *reading, struct options *options,
			   int argc, char **argv)
{
	const char *sort = NULL;

	recorder_add_options(top->recorder, options);
	add_top_options(top, &sort, options);
	reading_add_name_options(reading, options);
	options_parse(options, &top_command, argc, argv);
	bool has_waits = recorder_has_waits(top->recorder);

	if (recorder_has_heap(top->recorder))
		reading->filter.event = "live";
	if (!sort)
		sort = has_waits ? "comm,wait,caller" : "comm,dso,sym";
	TRY(sort_order_parse(sort, &top->report.order));
	reading->filter.query.keep_waits =
		sort_order_fields(&top->report.order) & FIELDS_OF_BOTH_SIDES;
	if (sort_order_fields(&top->report.order) & FIELDS_OF_DETAIL)
		return error_usage("top cannot sort by core, branch or memory access; use `hwprof "
				   "record` and `hwprof report`");
	reading_choose_inlining(reading, INLINING_NONE);
	reading->filter.line_detail = sort_order_line_detail(&top->report.order);
	top->settings.filter = &reading->filter;
	top->settings.symfs = reading->symfs;
	top->is_plain |= top->iterations || !isatty(STDOUT_FILENO);
	return NULL;
}

// These signals must not end hwprof before it has ended the recording. They are blocked only after
// the fork, which would pass the mask on.
static struct error *start_recording(struct top *top, char *const *command)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGQUIT, SIGPIPE };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaddset(&set, numbers[i]);
	signals_add_hangup(&set);
	SCOPED(fd_close) int signals = signalfd(-1, &set, SFD_CLOEXEC);

	if (signals < 0)
		return error_system(errno, "cannot watch for signals");
	TRY(recorder_start(top->recorder, command, !top->is_plain));
	sigprocmask(SIG_BLOCK, &set, NULL);
	top->signals = fd_take(&signals);
	return NULL;
}

// Waits a little, and returns whether the descriptor has become readable.
static bool wait_for(const struct top *top, int fd)
{
	struct pollfd fds[] = { { .fd = fd, .events = POLLIN },
				{ .fd = recorder_output_fd(top->recorder), .events = POLLIN } };

	live_poll(top->live, fds, ARRAY_SIZE(fds), TICK_MS);
	if (fds[1].revents)
		recorder_read_output(top->recorder);
	return fds[0].revents;
}

static char *describe(const struct top *top, const struct view *view)
{
	uint64_t lost = view ? quality_of(view->profile).lost : 0;
	AUTO(free) char *losses = lost ? mem_printf(", %s lost", units_count(lost).text) : NULL;

	const char *state = live_has_ended(top->live) ? "ended" : "live";

	if (recorder_has_heap(top->recorder))
		return mem_printf("%s%s%s", state,
				  live_has_started_afresh(top->live) ? ", without the older blocks"
								     : "",
				  losses ?: "");
	return mem_printf("%s, half-life %g s%s", state,
			  (double)top->settings.half_life / NS_PER_SECOND, losses ?: "");
}

static struct browser new_browser(const struct top *top, const char *status)
{
	return (struct browser){ .options = &top->report,
				 .filter = top->settings.filter,
				 .symfs = top->settings.symfs,
				 .status = status };
}

static void print_table(const struct top *top, const struct view *view, uint64_t elapsed)
{
	AUTO(free) char *status = describe(top, view);
	SCOPED(browser_deinit) struct browser browser = new_browser(top, status);

	browser_resize(&browser, standard_output().width, 0);
	printf("After %.1f s\n", (double)elapsed / NS_PER_SECOND);
	if (!view) {
		printf("No samples yet.\n\n");
		return;
	}
	browser_show(&browser, view);
	for (uint32_t event = view->first_event; event < view->end_event; event++) {
		browser_choose_event(&browser, event);
		screen_print(&browser, top->entries, stdout);
	}
}

static struct error *print_tables(const struct top *top)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC), due = start + top->interval, printed = 0;
	const struct view *view = NULL;

	for (bool is_last = false; !is_last && !wait_for(top, top->signals);) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		is_last = live_has_ended(top->live);
		if (now < due && !is_last)
			continue;
		TRY(live_refresh(top->live, now, &view));
		if (view || !is_last)
			print_table(top, view, now - start);
		due += (now - MIN(now, due)) / top->interval * top->interval + top->interval;
		is_last |= fflush(stdout) || ++printed == top->iterations;
	}
	if (view)
		warn_of_idle_patterns(view, top->settings.filter, &all_diagnostics);
	return NULL;
}

// The waits come first, even if none has been reported yet.
static void show(struct browser *browser, const struct view *view)
{
	bool is_first = !browser->view;
	uint32_t waits = profile_event_with_waits(view->profile);

	browser_show(browser, view);
	if (is_first && waits != NO_ID)
		browser_choose_event(browser, waits);
}

// The last view stays up after the recording has ended, until the user quits.
static struct error *browse(const struct top *top)
{
	AUTO(terminal_close) struct terminal *terminal = NULL;
	AUTO(free) char *status = describe(top, NULL);
	SCOPED(browser_deinit) struct browser browser = new_browser(top, status);
	bool is_stale = true;

	browser.output = recorder_read_output(top->recorder);
	TRY(terminal_open(&terminal));
	for (uint64_t due = 0; !browser.is_done;) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);
		bool has_ended = live_has_ended(top->live);
		const struct view *view;

		if (due != UINT64_MAX && (now >= due || has_ended || !browser.view) &&
		    !browser.is_paused) {
			TRY(live_refresh(top->live, now, &view));
			if (has_ended && !view)
				break;
			free(status);
			browser.status = status = describe(top, view);
			if (view)
				show(&browser, view);
			due = has_ended ? UINT64_MAX : now + top->interval;
			is_stale = true;
		}
		if (is_stale)
			terminal_draw(terminal, &browser);
		is_stale = wait_for(top, terminal_fd(terminal));
		if (is_stale)
			terminal_handle_input(terminal, &browser);
	}
	return NULL;
}

static void end_recording(const struct top *top)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + TIME_TO_END;

	if (!live_has_ended(top->live))
		recorder_stop(top->recorder, false);
	while (!live_has_ended(top->live) && clock_ns(CLOCK_MONOTONIC) < deadline)
		wait_for(top, -1);
	if (live_has_ended(top->live))
		return;
	note(&all_diagnostics, NOTE_WARNING, "SIGTERM did not end the command, so it gets SIGKILL");
	recorder_stop(top->recorder, true);
}

static int run(int argc, char **argv)
{
	SCOPED(options_deinit) struct options options = { .stop_at_operand = true };
	SCOPED(reading_deinit) struct reading reading = { 0 };
	AUTO(recorder_destroy) struct recorder *recorder = recorder_create();
	struct top top = {
		.report.children = CHILDREN_SHOWN,
		.settings.half_life = 2 * NS_PER_SECOND,
		.interval = NS_PER_SECOND,
		.entries = DEFAULT_ENTRIES,
		.recorder = recorder,
	};
	struct error *err = parse(&top, &reading, &options, argc, argv)
				    ?: start_recording(&top, options.operands);

	if (err)
		return exit_status_of(err);
	top.live = live_create(recorder_trace_fd(recorder), &top.settings);
	err = top.is_plain ? print_tables(&top) : browse(&top);
	end_recording(&top);
	live_destroy(top.live);
	fd_close(&top.signals);

	int status = recorder_finish(recorder);

	return exit_status_of(err) ?: status;
}

const struct command top_command = {
	.name = "top",
	.summary = "Watch where a command, a process or the machine spends its time now",
	.usage = "[OPTIONS] [--] [COMMAND [ARGUMENTS]]",
	.examples = "  hwprof top                             The whole machine\n"
		    "  hwprof top -g -p 4711                  A process, with callers and callees\n"
		    "  hwprof top --off-cpu -p 4711           Where its threads wait\n"
		    "  hwprof top --heap ./app                Who holds its memory\n"
		    "  hwprof top ./app input.txt             A command, which ends when you quit\n"
		    "  hwprof top --iterations 5 >hot.txt     Five tables, a second apart\n",
	.run_for_status = run,
};
