#include "report/info.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/sheet.h"
#include "base/text.h"
#include "base/units.h"
#include "profile/process_tree.h"
#include "profile/quality.h"

enum {
	MOST_PROCESSES = 40, // For people; programs get them all.
	MOST_INDENTS = 12,
};

static void add_count(struct sheet *sheet, const char *key, const char *label, uint64_t count)
{
	sheet_number(sheet, key, label, count, units_count(count).text);
}

static void add_duration(struct sheet *sheet, const char *key, const char *label, uint64_t ns)
{
	sheet_number(sheet, key, label, ns, units_duration(ns).text);
}

static void add_file(struct sheet *sheet, const struct profile *profile, const struct input *input)
{
	AUTO(free) char *version = mem_printf("%u.%u", input->version.major, input->version.minor);

	sheet_begin_record(sheet, "File");
	sheet_text(sheet, "name", "Name", profile_text(profile, input->name));
	sheet_number(sheet, "size", "Size", input->size, units_size(input->size).text);
	sheet_text(sheet, "version", "Format", version);
	sheet_end_record(sheet);
}

static void add_start(struct sheet *sheet, uint64_t wall_start)
{
	time_t seconds = wall_start / NS_PER_SECOND;
	struct tm local;
	char text[64];

	if (wall_start && localtime_r(&seconds, &local) &&
	    strftime(text, sizeof(text), "%F %T %z", &local))
		sheet_number(sheet, "started", "Started", wall_start, text);
}

static void add_end(struct sheet *sheet, const struct trace_end *end)
{
	if (end->flags & END_HAS_STATUS && end->signal)
		add_count(sheet, "signal", "Killed by", end->signal);
	else if (end->flags & END_HAS_STATUS)
		add_count(sheet, "exit_code", "Exit code", end->exit_code);
	if (end->flags & END_HAS_ELAPSED)
		add_duration(sheet, "elapsed", "Elapsed", end->elapsed);
	if (end->flags & END_HAS_CPU_TIME) {
		add_duration(sheet, "user_time", "User time", end->user_time);
		add_duration(sheet, "system_time", "System time", end->system_time);
	}
}

static const char *call_graph_name(uint32_t call_graph)
{
	static const char *const names[] = {
		[CALL_GRAPH_NONE] = "none",
		[CALL_GRAPH_UNWIND] = "dwarf",
		[CALL_GRAPH_FRAME_POINTERS] = "fp",
	};

	return call_graph < ARRAY_SIZE(names) ? names[call_graph] : "other";
}

// Such as "cycles at 999 Hz, faults every 10".
static char *describe_sampling(const struct profile *profile, const struct run *run)
{
	char *text = NULL;

	vector_each (event, &run->events) {
		const char *name = profile_event_name(profile, event->key);
		AUTO(free) char *part = NULL;

		if (event->frequency)
			part = mem_printf("%s at %" PRIu64 " Hz", name, event->frequency);
		else if (event->period)
			part = mem_printf("%s every %" PRIu64, name, event->period);
		else
			part = mem_strdup(name);
		text_append(&text, ", ", part);
	}
	return text ?: mem_strdup("");
}

static void add_setup(struct sheet *sheet, const struct trace_run *row)
{
	sheet_text(sheet, "call_graph", "Call graph", call_graph_name(row->call_graph));
	if (row->stack_copy)
		sheet_number(sheet, "stack_copy", "Stack copy", row->stack_copy,
			     units_size(row->stack_copy).text);
	sheet_bool(sheet, "user_only", "User only", row->flags & RUN_USER_ONLY);
	sheet_text(sheet, "sampler", "Sampler", row->sampler);
	sheet_text(sheet, "recorder", "Recorder", row->recorder);
	sheet_text(sheet, "host", "Host", row->host);
	sheet_text(sheet, "kernel", "Kernel", row->kernel);
	sheet_text(sheet, "architecture", "Architecture", row->architecture);
	sheet_text(sheet, "cpu_model", "Processor", row->cpu_model);
	if (row->cpu_count)
		add_count(sheet, "cpus", "CPUs", row->cpu_count);
}

static void add_run(struct sheet *sheet, const struct profile *profile, const struct run *run)
{
	AUTO(free) char *heading = mem_printf("Run %td", run - profile->runs.items + 1);
	AUTO(free) char *command = text_command_line(run->row.command);
	AUTO(free) char *sampling = describe_sampling(profile, run);

	sheet_begin_record(sheet, profile->runs.count > 1 ? heading : "Run");
	sheet_text(sheet, "file", profile->inputs.count > 1 ? "File" : NULL,
		   profile_text(profile, profile->inputs.items[run->input].name));
	sheet_text(sheet, "command", run_was_launched(run) ? "Command" : "Target", command);
	sheet_text(sheet, "scope", run_was_launched(run) ? NULL : "Scope", run_scope_name(run));
	if (run->row.flags & RUN_HAS_RANK)
		add_count(sheet, "rank", "Rank", run->row.rank);
	add_start(sheet, run->row.wall_start);
	sheet_bool(sheet, "finished", run->ended ? NULL : "Finished", run->ended);
	add_end(sheet, &run->end);
	if (!run_was_counted(run)) {
		add_count(sheet, "processes",
			  run_was_launched(run) ? "Programs run" : "Programs seen",
			  run->processes.count);
		sheet_text(sheet, "sampling", "Sampling", sampling);
	}
	if (run->described)
		add_setup(sheet, &run->row);
	sheet_end_record(sheet);
}

static void add_event(struct sheet *sheet, const struct profile *profile, uint32_t id,
		      const uint64_t *idle)
{
	const struct profile_event *event = &profile->events.items[id];

	sheet_begin_record(sheet, NULL);
	add_count(sheet, "samples", "Samples", event->total.samples);
	if (idle)
		add_count(sheet, "idle_samples", "Idle", idle[id]);
	if (event->flags & EVENT_COUNTS_NANOSECONDS)
		add_duration(sheet, "period", "Total", event->total.period);
	else
		add_count(sheet, "period", "Total", event->total.period);
	sheet_text(sheet, "unit", NULL, profile_event_unit(profile, id));
	sheet_text(sheet, "name", "Event", profile_event_name(profile, id));
	sheet_end_record(sheet);
}

static const char *symbol_state(const struct profile_object *object)
{
	if (object->flags & OBJECT_UNREADABLE)
		return "unreadable";
	return object->flags & OBJECT_STRIPPED ? "stripped" : "";
}

static int compare_uses(const void *left, const void *right)
{
	const struct object_use *a = left, *b = right;

	return COMPARE(b->samples, a->samples) ?: COMPARE(a->object, b->object);
}

static void add_objects(struct sheet *sheet, const struct profile *profile)
{
	AUTO(free) struct object_use *uses = object_uses_of(profile);

	qsort(uses, profile->objects.count, sizeof(*uses), compare_uses);
	for (const struct object_use *use = uses; use < uses + profile->objects.count; use++) {
		const struct profile_object *object = &profile->objects.items[use->object];
		AUTO(free)
		char *build_id =
			bytes_to_hex(strings_bytes(&profile->strings, object->key.build_id));

		sheet_begin_record(sheet, NULL);
		add_count(sheet, "samples", "Samples", use->samples);
		add_count(sheet, "nameless", "Nameless", use->nameless);
		sheet_text(sheet, "state", "State", symbol_state(object));
		sheet_text(sheet, "path", "Object", profile_text(profile, object->key.path));
		sheet_text(sheet, "build_id", NULL, build_id);
		sheet_end_record(sheet);
	}
}

static void add_quality(struct sheet *sheet, const struct profile *profile)
{
	struct quality quality = quality_of(profile);
	uint64_t complete = quality.by_root[ROOT_COMPLETE];
	AUTO(free)
	char *stacks = mem_printf("%s stacks (%s)", units_count(complete).text,
				  units_share(complete, quality.stacks).text);

	sheet_begin_section(sheet, "quality", "Quality");
	sheet_bool(sheet, "finished", "Finished", quality.finished);
	sheet_bool(sheet, "damaged", "Damaged", quality.damaged);
	add_count(sheet, "lost", "Lost samples", quality.lost);
	add_count(sheet, "lost_records", "Lost records", quality.losses[LOSS_RECORDS]);
	add_count(sheet, "throttles", "Throttles", quality.losses[LOSS_THROTTLES]);
	sheet_number(sheet, "complete", quality.stacks ? "Complete" : NULL, complete, stacks);
	add_count(sheet, "truncated", quality.stacks ? "Truncated" : NULL, quality.truncated);
	sheet_end_record(sheet);
}

static void add_cpu_time(struct sheet *sheet, const char *key, const char *label, uint64_t ns,
			 enum process_timing timing)
{
	AUTO(free)
	char *shown =
		mem_printf("%s%s", timing == TIMING_ESTIMATED ? "~" : "", units_duration(ns).text);

	if (timing != TIMING_UNKNOWN)
		sheet_number(sheet, key, label, ns, shown);
	else if (sheet->output->format == FORMAT_TABLE)
		sheet_number(sheet, key, label, 0, "?");
}

static void add_process(struct sheet *sheet, const struct process_tree_entry *entry, size_t run,
			enum process_timing timing)
{
	const struct trace_process *row = entry->row;
	int indent =
		sheet->output->format == FORMAT_TABLE ? 2 * MIN(entry->depth, MOST_INDENTS) : 0;
	AUTO(free) char *arguments = text_command_line(row->arguments);
	AUTO(free)
	char *command = mem_printf("%*s%s", indent, "", *arguments ? arguments : row->name);
	AUTO(free) char *pid = mem_printf("%" PRIu32, row->pid);

	sheet_begin_record(sheet, NULL);
	add_count(sheet, "run", NULL, run + 1);
	add_count(sheet, "depth", NULL, entry->depth);
	add_cpu_time(sheet, "total_cpu_time", "With children", entry->total, timing);
	add_cpu_time(sheet, "cpu_time", "CPU time", entry->own, timing);
	sheet_bool(sheet, "estimated", NULL, timing == TIMING_ESTIMATED);
	sheet_number(sheet, "pid", "Pid", row->pid, pid);
	sheet_text(sheet, "command", "Process", command);
	sheet_end_record(sheet);
}

static void add_processes(struct sheet *sheet, const struct profile *profile)
{
	struct process_tree *trees = process_trees_build(profile);
	bool for_people = sheet->output->format == FORMAT_TABLE, has_estimates = false;
	size_t hidden = 0;

	sheet_begin_list(sheet, "processes", true);
	for (size_t run = 0; run < profile->runs.count; run++) {
		size_t most = for_people ? MAX(MOST_PROCESSES / profile->runs.count, 1) : SIZE_MAX;

		has_estimates |= trees[run].timing == TIMING_ESTIMATED;
		vector_each (entry, &trees[run].entries) {
			if (entry->rank < most)
				add_process(sheet, entry, run, trees[run].timing);
			else
				hidden++;
		}
	}
	sheet_end_list(sheet);
	if (hidden)
		fprintf(sheet->output->file,
			"(%s more, none of them larger; --format csv has all)\n",
			units_count(hidden).text);
	if (has_estimates && for_people)
		fputs("(~ marks an estimate: the run's CPU time, by share of the samples)\n",
		      sheet->output->file);
	process_trees_destroy(profile, trees);
}

static void add_counts(struct sheet *sheet, const struct profile *profile)
{
	sheet_begin_list(sheet, "counts", true);
	vector_each (run, &profile->runs) {
		vector_each (count, &run->counts) {
			sheet_begin_record(sheet, NULL);
			add_count(sheet, "run", "Run", run - profile->runs.items + 1);
			sheet_real(sheet, "value", "Value", count->value);
			sheet_text(sheet, "unit", "Unit", profile_text(profile, count->unit));
			sheet_text(sheet, "name", "Count or metric",
				   profile_text(profile, count->key.name));
			sheet_end_record(sheet);
		}
	}
	sheet_end_list(sheet);
}

void info_print(const struct profile *profile, const struct output *output)
{
	AUTO(free) uint64_t *idle = idle_samples_of(profile);
	struct sheet sheet;

	sheet_begin(&sheet, output);
	sheet_begin_list(&sheet, "files", false);
	vector_each (input, &profile->inputs)
		add_file(&sheet, profile, input);
	sheet_end_list(&sheet);

	sheet_begin_list(&sheet, "runs", false);
	vector_each (run, &profile->runs)
		add_run(&sheet, profile, run);
	sheet_end_list(&sheet);

	add_quality(&sheet, profile);
	if (profile_counted_input(profile))
		add_counts(&sheet, profile);

	sheet_begin_list(&sheet, "events", true);
	for (uint32_t event = 0; event < profile->events.count; event++)
		add_event(&sheet, profile, event, idle);
	sheet_end_list(&sheet);

	sheet_begin_list(&sheet, "objects", true);
	add_objects(&sheet, profile);
	sheet_end_list(&sheet);

	add_processes(&sheet, profile);
	sheet_end(&sheet);
}
