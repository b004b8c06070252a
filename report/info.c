#include "report/info.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "profile/critical_chain.h"
#include "profile/quality.h"
#include "report/info_parts.h"

enum {
	MAX_FILES = 8,
};

// A folder of periods or ranks may hold thousands of files.
bool info_shows_input(const struct printer *printer, size_t input, size_t count)
{
	return !printer_is_for_people(printer) || count <= MAX_FILES || !input ||
	       input == count - 1;
}

static void add_file(struct printer *printer, const struct profile *profile,
		     const struct input *input)
{
	AUTO(free) char *version = mem_printf("%u.%u", input->version.major, input->version.minor);

	printer_begin_record(printer, NULL, "File");
	printer_text(printer, "name", "Name", profile_text(profile, input->name));
	printer_field(printer, "size", "Size", TYPE_BYTES, input->size);
	printer_text(printer, "version", "Format", version);
	printer_end_record(printer);
}

static void add_start(struct printer *printer, uint64_t wall_start)
{
	time_t seconds = wall_start / NS_PER_SECOND;
	struct tm local;
	char text[64];

	if (wall_start && localtime_r(&seconds, &local) &&
	    strftime(text, sizeof(text), "%F %T %z", &local))
		printer_field(printer, "started", "Started", TYPE_INTEGER,
			      SHOWN_AS(wall_start, text));
}

static void add_end(struct printer *printer, const struct trace_end *end)
{
	if (end->flags & END_HAS_STATUS && end->signal)
		printer_field(printer, "signal", "Killed by", TYPE_COUNT, end->signal);
	else if (end->flags & END_HAS_STATUS)
		printer_field(printer, "exit_code", "Exit code", TYPE_COUNT, end->exit_code);
	if (end->flags & END_HAS_ELAPSED)
		printer_field(printer, "elapsed", "Elapsed", TYPE_DURATION, end->elapsed);
	if (end->flags & END_HAS_CPU_TIME) {
		printer_field(printer, "user_time", "User time", TYPE_DURATION, end->user_time);
		printer_field(printer, "system_time", "System time", TYPE_DURATION,
			      end->system_time);
	} else if (end->flags & END_HAS_TOTAL_TIME) {
		printer_field(printer, "cpu_time", "CPU time", TYPE_DURATION, end->total_time);
	}
	if (end->flags & END_HAS_RUN_DELAY)
		printer_field(printer, "run_delay", "Run delay", TYPE_DURATION, end->run_delay);
}

static void add_saturation(struct printer *printer, const struct run *run)
{
	uint64_t saturated, elapsed = run->end.elapsed;

	if (!run_time_saturated(run, &saturated))
		return;
	AUTO(free)
	char *full =
		mem_printf("%s (%s): any other work had to wait for a CPU",
			   units_duration(saturated).text, units_share(saturated, elapsed).text);
	AUTO(free)
	char *spare = mem_printf("%s (%s): any other work was waiting for a dependency",
				 units_duration(elapsed - saturated).text,
				 units_share(elapsed - saturated, elapsed).text);

	printer_field(printer, "all_cpus_busy", "No CPU free", TYPE_DURATION,
		      SHOWN_AS(saturated, saturated ? full : "never"));
	printer_field(printer, "cpu_to_spare", "A CPU free", TYPE_DURATION,
		      SHOWN_AS(elapsed - saturated, saturated < elapsed ? spare : "never"));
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

		if (event_repeats_samples(&profile->events.items[event->key]))
			continue;
		if (profile->events.items[event->key].flags & EVENT_ALLOCATED)
			part = mem_printf("the heap every %s", units_size(event->period).text);
		else if (event->frequency)
			part = mem_printf("%s at %" PRIu64 " Hz", name, event->frequency);
		else if (event->period)
			part = mem_printf("%s every %" PRIu64, name, event->period);
		else
			part = mem_strdup(name);
		text_append(&text, ", ", part);
	}
	return text ?: mem_strdup("");
}

static const char *bpf_use_name(uint32_t use)
{
	static const char *const names[BPF_USE_LIMIT] = {
		[BPF_USE_ACTIVE] = "used",
		[BPF_USE_DENIED] = "not permitted",
		[BPF_USE_UNSUPPORTED] = "not supported by the kernel",
		[BPF_USE_NOT_BUILT] = "not built in",
		[BPF_USE_NOT_ASKED] = "not asked for",
		[BPF_USE_TRACEPOINTS] = "not for tracepoints",
	};

	return use < BPF_USE_LIMIT ? names[use] : "other";
}

static void add_setup(struct printer *printer, const struct trace_run *row)
{
	printer_text(printer, "call_graph", "Call graph", call_graph_name(row->call_graph));
	if (row->stack_copy)
		printer_field(printer, "stack_copy", "Stack copy", TYPE_BYTES, row->stack_copy);
	if (row->bpf)
		printer_text(printer, "bpf", "BPF stacks", bpf_use_name(row->bpf));
	printer_field(printer, "user_only", "User only", TYPE_BOOL, row->flags & RUN_USER_ONLY);
	printer_text(printer, "sampler", "Sampler", row->sampler);
	printer_text(printer, "recorder", "Recorder", row->recorder);
	printer_text(printer, "host", "Host", row->host);
	printer_text(printer, "kernel", "Kernel", row->kernel);
	printer_text(printer, "architecture", "Architecture", row->architecture);
	printer_text(printer, "cpu_model", "Processor", row->cpu_model);
	if (row->cpu_count)
		printer_field(printer, "cpus", "CPUs", TYPE_COUNT, row->cpu_count);
}

static void add_run(struct printer *printer, const struct profile *profile, const struct run *run,
		    const struct process_tree *tree)
{
	AUTO(free) char *heading = mem_printf("Run %td", run - profile->runs.items + 1);
	AUTO(free) char *command = text_command_line(run->row.command);
	AUTO(free) char *sampling = describe_sampling(profile, run);

	printer_begin_record(printer, NULL, profile->runs.count > 1 ? heading : "Run");
	printer_text(printer, "file", profile->inputs.count > 1 ? "File" : NULL,
		     profile_text(profile, profile->inputs.items[run->input].name));
	printer_text(printer, "command", run_was_launched(run) ? "Command" : "Target", command);
	printer_text(printer, "scope", run_was_launched(run) ? NULL : "Scope", run_scope_name(run));
	if (run->row.flags & RUN_HAS_RANK)
		printer_field(printer, "rank", "Rank", TYPE_COUNT, run->row.rank);
	add_start(printer, run->row.wall_start);
	printer_field(printer, "finished", run->ended ? NULL : "Finished", TYPE_BOOL, run->ended);
	add_end(printer, &run->end);
	if (tree->entries.count > 1)
		add_saturation(printer, run);
	if (!run_was_counted(run)) {
		printer_field(printer, "processes",
			      run_was_launched(run) ? "Programs run" : "Programs seen", TYPE_COUNT,
			      tree->entries.count);
		printer_text(printer, "sampling", "Sampling", sampling);
	}
	if (run->described)
		add_setup(printer, &run->row);
	printer_end_record(printer);
}

static void add_events(struct printer *printer, const struct profile *profile)
{
	AUTO(free) uint64_t *idle = idle_samples_of(profile);
	const struct printer_column columns[] = {
		{ "samples", "Samples", .type = TYPE_COUNT },
		{ "idle_samples", idle ? "Idle" : NULL, .type = TYPE_COUNT },
		{ "period", "Total", .type = TYPE_COUNT },
		{ .key = "unit" },
		{ "name", "Event", .type = TYPE_TEXT },
	};

	printer_begin_table(printer, "events");
	printer_add_columns(printer, columns);
	for (uint32_t id = 0; id < profile->events.count; id++) {
		struct weight total = profile->events.items[id].total;
		struct quantity amount = units_in(profile_event_unit(profile, id), total.period);

		printer_add_row(printer, total.samples, idle ? CELL(idle[id]) : NO_CELL,
				SHOWN_AS(total.period, amount.text),
				profile_event_unit(profile, id), profile_event_name(profile, id));
	}
	printer_end_table(printer);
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

static void add_objects(struct printer *printer, const struct profile *profile)
{
	static const struct printer_column columns[] = {
		{ "samples", "Samples", .type = TYPE_COUNT },
		{ "nameless", "Nameless", .type = TYPE_COUNT },
		{ "state", "State", .type = TYPE_TEXT },
		{ "path", "Object", .type = TYPE_TEXT },
		{ .key = "build_id" },
	};
	AUTO(free) struct object_use *uses = object_uses_of(profile);

	printer_begin_table(printer, "objects");
	printer_add_columns(printer, columns);
	qsort(uses, profile->objects.count, sizeof(*uses), compare_uses);
	for (const struct object_use *use = uses; use < uses + profile->objects.count; use++) {
		const struct profile_object *object = &profile->objects.items[use->object];
		AUTO(free)
		char *build_id =
			bytes_to_hex(strings_bytes(&profile->strings, object->key.build_id));

		printer_add_row(printer, use->samples, use->nameless, symbol_state(object),
				profile_text(profile, object->key.path), build_id);
	}
	printer_end_table(printer);
}

static void add_quality(struct printer *printer, const struct profile *profile)
{
	struct quality quality = quality_of(profile);
	uint64_t complete = quality.by_root[ROOT_COMPLETE];
	AUTO(free)
	char *stacks = mem_printf("%s stacks (%s)", units_count(complete).text,
				  units_share(complete, quality.stacks).text);

	printer_begin_record(printer, "quality", "Quality");
	printer_field(printer, "finished", "Finished", TYPE_BOOL, quality.finished);
	printer_field(printer, "damaged", "Damaged", TYPE_BOOL, quality.damaged);
	printer_field(printer, "lost", "Lost samples", TYPE_COUNT, quality.lost);
	printer_field(printer, "lost_records", "Lost records", TYPE_COUNT,
		      quality.losses[LOSS_RECORDS]);
	printer_field(printer, "throttles", "Throttles", TYPE_COUNT,
		      quality.losses[LOSS_THROTTLES]);
	printer_field(printer, "complete", quality.stacks ? "Complete" : NULL, TYPE_COUNT,
		      SHOWN_AS(complete, stacks));
	printer_field(printer, "truncated", quality.stacks ? "Truncated" : NULL, TYPE_COUNT,
		      quality.truncated);
	printer_end_record(printer);
}

static void add_counts(struct printer *printer, const struct profile *profile)
{
	static const struct printer_column columns[] = {
		{ "run", "Run", .type = TYPE_COUNT },
		{ "value", "Value", .type = TYPE_REAL },
		{ "unit", "Unit", .type = TYPE_TEXT },
		{ "name", "Count or metric", .type = TYPE_TEXT },
	};

	printer_begin_table(printer, "counts");
	printer_add_columns(printer, columns);
	vector_each (run, &profile->runs) {
		vector_each (count, &run->counts)
			printer_add_row(printer, run - profile->runs.items + 1, count->value,
					profile_text(profile, count->unit),
					profile_text(profile, count->key.name));
	}
	printer_end_table(printer);
}

void info_print(const struct profile *profile, const struct output *output)
{
	struct process_tree *trees = process_trees_build(profile);
	struct printer printer;

	printer_begin_sections(&printer, output);
	printer_begin_list(&printer, "files");
	vector_each (input, &profile->inputs) {
		if (info_shows_input(&printer, input - profile->inputs.items,
				     profile->inputs.count))
			add_file(&printer, profile, input);
	}
	printer_end_list(&printer);

	printer_begin_list(&printer, "runs");
	vector_each (run, &profile->runs) {
		if (info_shows_input(&printer, run->input, profile->inputs.count))
			add_run(&printer, profile, run, &trees[run - profile->runs.items]);
	}
	printer_end_list(&printer);

	add_quality(&printer, profile);
	if (profile_counted_input(profile))
		add_counts(&printer, profile);
	add_events(&printer, profile);
	add_objects(&printer, profile);
	info_add_processes(&printer, profile, trees);
	printer_end(&printer);
	if (!info_shows_input(&printer, 1, profile->inputs.count))
		fprintf(output->file,
			"(Of %s files, only the first and last are described; --format csv has "
			"all)\n",
			units_count(profile->inputs.count).text);
	process_trees_destroy(profile, trees);
}
