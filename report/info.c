#include "report/info.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/record_printer.h"
#include "base/text.h"
#include "base/units.h"
#include "profile/process_tree.h"
#include "profile/quality.h"

enum {
	MOST_PROCESSES = 40, // For people; programs get them all.
	MOST_INDENTS = 12,
};

static void add_count(struct record_printer *printer, const char *key, const char *label,
		      uint64_t count)
{
	record_printer_number(printer, key, label, count, units_count(count).text);
}

static void add_duration(struct record_printer *printer, const char *key, const char *label,
			 uint64_t ns)
{
	record_printer_number(printer, key, label, ns, units_duration(ns).text);
}

static void add_file(struct record_printer *printer, const struct profile *profile,
		     const struct input *input)
{
	AUTO(free) char *version = mem_printf("%u.%u", input->version.major, input->version.minor);

	record_printer_begin_record(printer, "File");
	record_printer_text(printer, "name", "Name", profile_text(profile, input->name));
	record_printer_number(printer, "size", "Size", input->size, units_size(input->size).text);
	record_printer_text(printer, "version", "Format", version);
	record_printer_end_record(printer);
}

static void add_start(struct record_printer *printer, uint64_t wall_start)
{
	time_t seconds = wall_start / NS_PER_SECOND;
	struct tm local;
	char text[64];

	if (wall_start && localtime_r(&seconds, &local) &&
	    strftime(text, sizeof(text), "%F %T %z", &local))
		record_printer_number(printer, "started", "Started", wall_start, text);
}

static void add_end(struct record_printer *printer, const struct trace_end *end)
{
	if (end->flags & END_HAS_STATUS && end->signal)
		add_count(printer, "signal", "Killed by", end->signal);
	else if (end->flags & END_HAS_STATUS)
		add_count(printer, "exit_code", "Exit code", end->exit_code);
	if (end->flags & END_HAS_ELAPSED)
		add_duration(printer, "elapsed", "Elapsed", end->elapsed);
	if (end->flags & END_HAS_CPU_TIME) {
		add_duration(printer, "user_time", "User time", end->user_time);
		add_duration(printer, "system_time", "System time", end->system_time);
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

static void add_setup(struct record_printer *printer, const struct trace_run *row)
{
	record_printer_text(printer, "call_graph", "Call graph", call_graph_name(row->call_graph));
	if (row->stack_copy)
		record_printer_number(printer, "stack_copy", "Stack copy", row->stack_copy,
				      units_size(row->stack_copy).text);
	record_printer_bool(printer, "user_only", "User only", row->flags & RUN_USER_ONLY);
	record_printer_text(printer, "sampler", "Sampler", row->sampler);
	record_printer_text(printer, "recorder", "Recorder", row->recorder);
	record_printer_text(printer, "host", "Host", row->host);
	record_printer_text(printer, "kernel", "Kernel", row->kernel);
	record_printer_text(printer, "architecture", "Architecture", row->architecture);
	record_printer_text(printer, "cpu_model", "Processor", row->cpu_model);
	if (row->cpu_count)
		add_count(printer, "cpus", "CPUs", row->cpu_count);
}

static void add_run(struct record_printer *printer, const struct profile *profile,
		    const struct run *run)
{
	AUTO(free) char *heading = mem_printf("Run %td", run - profile->runs.items + 1);
	AUTO(free) char *command = text_command_line(run->row.command);
	AUTO(free) char *sampling = describe_sampling(profile, run);

	record_printer_begin_record(printer, profile->runs.count > 1 ? heading : "Run");
	record_printer_text(printer, "file", profile->inputs.count > 1 ? "File" : NULL,
			    profile_text(profile, profile->inputs.items[run->input].name));
	record_printer_text(printer, "command", run_was_launched(run) ? "Command" : "Target",
			    command);
	record_printer_text(printer, "scope", run_was_launched(run) ? NULL : "Scope",
			    run_scope_name(run));
	if (run->row.flags & RUN_HAS_RANK)
		add_count(printer, "rank", "Rank", run->row.rank);
	add_start(printer, run->row.wall_start);
	record_printer_bool(printer, "finished", run->ended ? NULL : "Finished", run->ended);
	add_end(printer, &run->end);
	if (!run_was_counted(run)) {
		add_count(printer, "processes",
			  run_was_launched(run) ? "Programs run" : "Programs seen",
			  run->processes.count);
		record_printer_text(printer, "sampling", "Sampling", sampling);
	}
	if (run->described)
		add_setup(printer, &run->row);
	record_printer_end_record(printer);
}

static void add_event(struct record_printer *printer, const struct profile *profile, uint32_t id,
		      const uint64_t *idle)
{
	const struct profile_event *event = &profile->events.items[id];

	record_printer_begin_record(printer, NULL);
	add_count(printer, "samples", "Samples", event->total.samples);
	if (idle)
		add_count(printer, "idle_samples", "Idle", idle[id]);
	if (event->flags & EVENT_COUNTS_NANOSECONDS)
		add_duration(printer, "period", "Total", event->total.period);
	else
		add_count(printer, "period", "Total", event->total.period);
	record_printer_text(printer, "unit", NULL, profile_event_unit(profile, id));
	record_printer_text(printer, "name", "Event", profile_event_name(profile, id));
	record_printer_end_record(printer);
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

static void add_objects(struct record_printer *printer, const struct profile *profile)
{
	AUTO(free) struct object_use *uses = object_uses_of(profile);

	qsort(uses, profile->objects.count, sizeof(*uses), compare_uses);
	for (const struct object_use *use = uses; use < uses + profile->objects.count; use++) {
		const struct profile_object *object = &profile->objects.items[use->object];
		AUTO(free)
		char *build_id =
			bytes_to_hex(strings_bytes(&profile->strings, object->key.build_id));

		record_printer_begin_record(printer, NULL);
		add_count(printer, "samples", "Samples", use->samples);
		add_count(printer, "nameless", "Nameless", use->nameless);
		record_printer_text(printer, "state", "State", symbol_state(object));
		record_printer_text(printer, "path", "Object",
				    profile_text(profile, object->key.path));
		record_printer_text(printer, "build_id", NULL, build_id);
		record_printer_end_record(printer);
	}
}

static void add_quality(struct record_printer *printer, const struct profile *profile)
{
	struct quality quality = quality_of(profile);
	uint64_t complete = quality.by_root[ROOT_COMPLETE];
	AUTO(free)
	char *stacks = mem_printf("%s stacks (%s)", units_count(complete).text,
				  units_share(complete, quality.stacks).text);

	record_printer_begin_section(printer, "quality", "Quality");
	record_printer_bool(printer, "finished", "Finished", quality.finished);
	record_printer_bool(printer, "damaged", "Damaged", quality.damaged);
	add_count(printer, "lost", "Lost samples", quality.lost);
	add_count(printer, "lost_records", "Lost records", quality.losses[LOSS_RECORDS]);
	add_count(printer, "throttles", "Throttles", quality.losses[LOSS_THROTTLES]);
	record_printer_number(printer, "complete", quality.stacks ? "Complete" : NULL, complete,
			      stacks);
	add_count(printer, "truncated", quality.stacks ? "Truncated" : NULL, quality.truncated);
	record_printer_end_record(printer);
}

static void add_cpu_time(struct record_printer *printer, const char *key, const char *label,
			 uint64_t ns, enum process_timing timing)
{
	AUTO(free)
	char *shown =
		mem_printf("%s%s", timing == TIMING_ESTIMATED ? "~" : "", units_duration(ns).text);

	if (timing != TIMING_UNKNOWN)
		record_printer_number(printer, key, label, ns, shown);
	else if (printer->output->format == FORMAT_TABLE)
		record_printer_number(printer, key, label, 0, "?");
}

static void add_process(struct record_printer *printer, const struct process_tree_entry *entry,
			size_t run, enum process_timing timing)
{
	const struct trace_process *row = entry->row;
	int indent =
		printer->output->format == FORMAT_TABLE ? 2 * MIN(entry->depth, MOST_INDENTS) : 0;
	AUTO(free) char *arguments = text_command_line(row->arguments);
	AUTO(free)
	char *command = mem_printf("%*s%s", indent, "", *arguments ? arguments : row->name);
	AUTO(free) char *pid = mem_printf("%" PRIu32, row->pid);

	record_printer_begin_record(printer, NULL);
	add_count(printer, "run", NULL, run + 1);
	add_count(printer, "depth", NULL, entry->depth);
	add_cpu_time(printer, "total_cpu_time", "With children", entry->total, timing);
	add_cpu_time(printer, "cpu_time", "CPU time", entry->own, timing);
	record_printer_bool(printer, "estimated", NULL, timing == TIMING_ESTIMATED);
	record_printer_number(printer, "pid", "Pid", row->pid, pid);
	record_printer_text(printer, "command", "Process", command);
	record_printer_end_record(printer);
}

static void add_processes(struct record_printer *printer, const struct profile *profile)
{
	struct process_tree *trees = process_trees_build(profile);
	bool for_people = printer->output->format == FORMAT_TABLE, has_estimates = false;
	size_t hidden = 0;

	record_printer_begin_list(printer, "processes", true);
	for (size_t run = 0; run < profile->runs.count; run++) {
		size_t most = for_people ? MAX(MOST_PROCESSES / profile->runs.count, 1) : SIZE_MAX;

		has_estimates |= trees[run].timing == TIMING_ESTIMATED;
		vector_each (entry, &trees[run].entries) {
			if (entry->rank < most)
				add_process(printer, entry, run, trees[run].timing);
			else
				hidden++;
		}
	}
	record_printer_end_list(printer);
	if (hidden)
		fprintf(printer->output->file,
			"(%s more, none of them larger; --format csv has all)\n",
			units_count(hidden).text);
	if (has_estimates && for_people)
		fputs("(~ marks an estimate: the run's CPU time, by share of the samples)\n",
		      printer->output->file);
	process_trees_destroy(profile, trees);
}

static void add_counts(struct record_printer *printer, const struct profile *profile)
{
	record_printer_begin_list(printer, "counts", true);
	vector_each (run, &profile->runs) {
		vector_each (count, &run->counts) {
			record_printer_begin_record(printer, NULL);
			add_count(printer, "run", "Run", run - profile->runs.items + 1);
			record_printer_real(printer, "value", "Value", count->value);
			record_printer_text(printer, "unit", "Unit",
					    profile_text(profile, count->unit));
			record_printer_text(printer, "name", "Count or metric",
					    profile_text(profile, count->key.name));
			record_printer_end_record(printer);
		}
	}
	record_printer_end_list(printer);
}

void info_print(const struct profile *profile, const struct output *output)
{
	AUTO(free) uint64_t *idle = idle_samples_of(profile);
	struct record_printer printer;

	record_printer_begin(&printer, output);
	record_printer_begin_list(&printer, "files", false);
	vector_each (input, &profile->inputs)
		add_file(&printer, profile, input);
	record_printer_end_list(&printer);

	record_printer_begin_list(&printer, "runs", false);
	vector_each (run, &profile->runs)
		add_run(&printer, profile, run);
	record_printer_end_list(&printer);

	add_quality(&printer, profile);
	if (profile_counted_input(profile))
		add_counts(&printer, profile);

	record_printer_begin_list(&printer, "events", true);
	for (uint32_t event = 0; event < profile->events.count; event++)
		add_event(&printer, profile, event, idle);
	record_printer_end_list(&printer);

	record_printer_begin_list(&printer, "objects", true);
	add_objects(&printer, profile);
	record_printer_end_list(&printer);

	add_processes(&printer, profile);
	record_printer_end(&printer);
}
