#include "report/html/facts.h"

#include "base/clock.h"
#include "base/units.h"
#include "profile/quality.h"

static void begin_section(struct document *document, const char *heading)
{
	json_begin_object(&document->json, NULL);
	json_text(&document->json, "heading", heading);
	json_begin_array(&document->json, "facts");
}

static void end_section(struct document *document)
{
	json_end_array(&document->json);
	json_end_object(&document->json);
}

static void add_fact(struct document *document, const char *label, const char *text)
{
	if (!text || !*text)
		return;
	json_begin_array(&document->json, NULL);
	document_text(document, NULL, label);
	document_text(document, NULL, text);
	json_end_array(&document->json);
}

static void add_start(struct document *document, uint64_t wall_start)
{
	time_t seconds = wall_start / NS_PER_SECOND;
	struct tm utc;
	char text[64];

	if (wall_start && gmtime_r(&seconds, &utc) &&
	    strftime(text, sizeof(text), "%F %T UTC", &utc))
		add_fact(document, "Started", text);
}

static void add_end(struct document *document, const struct trace_end *end)
{
	if (end->flags & END_HAS_STATUS)
		add_fact(document, end->signal ? "Killed by signal" : "Exit code",
			 units_count(end->signal ?: end->exit_code).text);
	if (end->flags & END_HAS_ELAPSED)
		add_fact(document, "Elapsed", units_duration(end->elapsed).text);
	if (end->flags & END_HAS_CPU_TIME) {
		add_fact(document, "User time", units_duration(end->user_time).text);
		add_fact(document, "System time", units_duration(end->system_time).text);
	} else if (end->flags & END_HAS_TOTAL_TIME) {
		add_fact(document, "CPU time", units_duration(end->total_time).text);
	}
}

void facts_of_run(struct document *document, const char *heading, const struct run *run)
{
	const struct trace_run *row = &run->row;
	AUTO(free) char *command = export_command_of(run, document->options);

	begin_section(document, heading);
	add_fact(document, "Command", command);
	if (!run_was_launched(run))
		add_fact(document, "Scope", run_scope_name(run));
	add_start(document, row->wall_start);
	add_end(document, &run->end);
	if (run->described)
		add_fact(document, "Sampled", run_sampled_name(run));
	add_fact(document, "Sampler", row->sampler);
	add_fact(document, "Recorder", row->recorder);
	add_fact(document, "Host", row->host);
	add_fact(document, "Kernel", row->kernel);
	add_fact(document, "Processor", row->cpu_model);
	if (row->cpu_count)
		add_fact(document, "CPUs", units_count(row->cpu_count).text);
	end_section(document);
}

void facts_of_quality(struct document *document)
{
	const struct profile *profile = document->view->profile;
	struct quality quality = quality_of(profile);

	begin_section(document, "Quality");
	add_fact(document, "Runs", units_count(profile->runs.count).text);
	add_fact(document, "Samples", units_count(quality.samples).text);
	add_fact(document, "Lost samples", units_count(quality.lost).text);
	add_fact(document, "Complete stacks",
		 quality.stacks ? units_share(quality.by_root[ROOT_COMPLETE], quality.stacks).text
				: "no stacks");
	add_fact(document, "Finished", quality.finished ? "yes" : "no");
	add_fact(document, "Damaged", quality.damaged ? "yes" : "no");
	end_section(document);
}
