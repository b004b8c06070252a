// cli/reading_options.c: the options that the commands that read traces share.
#include <string.h>

#include "base/clock.h"
#include "base/parse.h"
#include "cli/reading.h"
#include "profile/core_kinds.h"
#include "profile/waits.h"
#include "record/settings.h"

static struct error *option_input(void *target, const char *value)
{
	struct reading *reading = target;

	vector_push(&reading->paths, value);
	return NULL;
}

static struct error *option_names(void *target, const char *value)
{
	patterns_add_names(target, value);
	return NULL;
}

static struct error *option_regex(void *target, const char *value)
{
	return patterns_add_regex(target, value);
}

static struct error *option_ranges(void *target, const char *value)
{
	return ranges_parse(target, value);
}

// Leaves *out alone if the text is empty.
static bool parse_bound(const char *text, uint64_t *out)
{
	return !*text || parse_time(text, NS_PER_SECOND, out);
}

// `hwprof script` prints six decimals, of which the last may have been dropped as zeros.
static bool has_timestamp(const char *span)
{
	for (const char *point = span; (point = strchr(point, '.')); point++) {
		if (strspn(point + 1, "0123456789") >= 4)
			return true;
	}
	return false;
}

static struct error *option_time(void *target, const char *value)
{
	struct query *query = target;
	AUTO(free) char *copy = mem_strdup(value);
	char *until = copy;
	const char *from = strsep(&until, ",");

	query->by_time = true;
	query->has_timestamps = has_timestamp(value);
	query->from = 0;
	query->until = UINT64_MAX;
	if (!until || !parse_bound(from, &query->from) || !parse_bound(until, &query->until))
		return error_usage("'%s' is not a span of time such as 1.5,3 or 500ms,2m or 2,",
				   value);
	if (query->until <= query->from)
		return error_usage("'%s' does not end after it starts", value);
	return NULL;
}

static struct error *option_event(void *target, const char *value)
{
	struct filter *filter = target;
	SCOPED(core_event_deinit) struct core_event event = core_event_of(value);

	filter->event = value;
	filter->query.keeps_cores_apart = event.kind;
	filter->query.makes_wall = strcmp(value, WALL_EVENT) == 0;
	return NULL;
}

static struct error *option_wait(void *target, const char *value)
{
	struct filter *filter = target;

	filter->event = filter->event ?: OFF_CPU_EVENT;
	return wait_kinds_parse(value, &filter->query.wait_kinds);
}

static struct error *option_longer_than(void *target, const char *value)
{
	struct filter *filter = target;

	filter->event = filter->event ?: OFF_CPU_EVENT;
	return option_milliseconds(&filter->query.longer_than, value);
}

static struct error *option_inline(void *target, const char *value)
{
	(void)value;
	*(enum inline_choice *)target = INLINE_YES;
	return NULL;
}

static struct error *option_no_inline(void *target, const char *value)
{
	(void)value;
	*(enum inline_choice *)target = INLINE_NO;
	return NULL;
}

static struct error *option_interpreter_frames(void *target, const char *value)
{
	(void)value;
	*(enum frame_choice *)target = FRAMES_ALL;
	return NULL;
}

static struct error *option_no_native(void *target, const char *value)
{
	(void)value;
	*(enum frame_choice *)target = FRAMES_OF_SCRIPTS;
	return NULL;
}

void reading_add_input_option(struct reading *reading, struct options *options)
{
	const struct option_spec specs[] = {
		{ "input", 'i', "FILE",
		  "Read this trace or folder, or - for a pipe\n(" DEFAULT_TRACE ")", option_input,
		  reading },
		{ "force", 'f', NULL, NULL, option_ignore, NULL },
	};

	options_add(options, specs);
}

void reading_add_symfs_option(struct reading *reading, struct options *options)
{
	const struct option_spec specs[] = {
		{ "symfs", 0, "DIR", "Look for binaries and debug data under this root",
		  option_text, &reading->symfs },
	};

	options_add(options, specs);
}

void reading_add_name_options(struct reading *reading, struct options *options)
{
	struct filter *filter = &reading->filter;
	pattern_list *patterns = filter->patterns;
	const struct option_spec specs[] = {
		{ "comms", 'c', "NAMES", "Only threads with these names", option_names,
		  &patterns[FILTER_COMMS] },
		{ "focus", 0, "REGEX", "Only stacks with a matching function or object",
		  option_regex, &patterns[FILTER_FOCUS] },
		{ "ignore", 0, "REGEX", "No stacks with a matching function or object",
		  option_regex, &patterns[FILTER_IGNORE] },
		{ "charge-to", 0, "REGEX", "End each stack at its innermost match", option_regex,
		  &patterns[FILTER_CHARGE_TO] },
		{ "dsos", 'd', "NAMES", "Show only these objects", option_names,
		  &patterns[FILTER_DSOS] },
		{ "symbols", 'S', "NAMES", "Show only these functions", option_names,
		  &patterns[FILTER_SYMBOLS] },
		{ "no-demangle", 0, NULL, "Show names as the symbol table has them", option_set,
		  &filter->keep_mangled },
		{ "demangle", 0, NULL, NULL, option_clear, &filter->keep_mangled },
		{ "inline", 0, NULL, "Credit samples to inlined functions", option_inline,
		  &reading->inline_choice },
		{ "no-inline", 0, NULL, "Show no inlined frames", option_no_inline,
		  &reading->inline_choice },
		{ "no-native", 0, NULL, "Show only Python, Java and JavaScript frames",
		  option_no_native, &filter->query.frames },
		{ "interpreter-frames", 0, NULL, "Also show the interpreter's loop that runs them",
		  option_interpreter_frames, &filter->query.frames },
	};

	options_add(options, specs);
	reading_add_symfs_option(reading, options);
}

void reading_add_filter_options(struct reading *reading, struct options *options)
{
	struct filter *filter = &reading->filter;
	const struct option_spec specs[] = {
		{ "event", 0, "NAME", "Only this event; wall is CPU time and waits", option_event,
		  filter },
		{ "wait", 0, "KINDS",
		  "Only these waits: lock, poll, network, pipe,\ndisk, io, sleep, child, "
		  "preempted, other",
		  option_wait, filter },
		{ "longer-than", 0, "TIME", "Only waits longer than this, in ms or as 2s",
		  option_longer_than, filter },
		{ "pid", 0, "LIST", "Only these processes", option_ranges, &filter->pids },
		{ "tid", 0, "LIST", "Only these threads", option_ranges, &filter->tids },
		{ "cgroup", 0, "NAMES", "Only these cgroups, systemd units or containers",
		  option_names, &filter->patterns[FILTER_CGROUPS] },
		{ "cpu", 'C', "LIST", "Only these CPUs, such as 0,2-3", option_ranges,
		  &filter->query.cpus },
		{ "time", 0, "FROM,UNTIL",
		  "Only this span since the start, in s or as 500ms,2m;\nor between two of "
		  "`script`'s timestamps",
		  option_time, &filter->query },
	};

	options_add(options, specs);
	span_add_options(&reading->span, options);
	reading_add_name_options(reading, options);
}
