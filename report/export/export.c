#include "report/export/export.h"

#include "base/file.h"
#include "base/text.h"

static char *printable_command(struct bytes arguments)
{
	AUTO(free) char *line = text_command_line(arguments);

	return text_printable(line);
}

char *export_command_of(const struct run *run, const struct export_options *options)
{
	struct bytes command = run->row.command;

	if (!command.size)
		return mem_strdup("");

	AUTO(free) char *program = mem_copy(command.data, command.size);

	return options->with_arguments ? printable_command(command)
				       : text_printable(path_base(program));
}

char *export_command_line(const struct view *view, const struct export_options *options)
{
	if (!view->profile->runs.count)
		return mem_strdup("");
	return export_command_of(view->profile->runs.items, options);
}

char *export_process_name(const struct view *view, const struct export_options *options,
			  uint32_t thread)
{
	const struct trace_process *process = profile_process_of(view->profile, thread);

	if (process && options->with_arguments && process->arguments.size)
		return printable_command(process->arguments);
	return text_printable(process ? process->name : "");
}

char *export_escape(const char *text, bool starts_like_syntax)
{
	if (!starts_like_syntax || !*text)
		return text_printable(text);

	AUTO(free) char *rest = text_printable(text + 1);

	return mem_printf("\\x%02x%s", (uint8_t)*text, rest);
}

static int compare_times(const void *left, const void *right)
{
	const struct timed_sample *a = left, *b = right;

	if (a->time != b->time)
		return COMPARE(a->time, b->time);
	return COMPARE(a->bucket->bucket, b->bucket->bucket) ?: COMPARE(a->period, b->period);
}

timeline export_timeline(const struct view *view, uint32_t end_event)
{
	AUTO(free)
	const struct view_bucket **kept =
		mem_array(view->profile->buckets.count, sizeof(const struct view_bucket *));
	timeline samples = { 0 };

	for (uint32_t event = view->first_event; event < end_event; event++) {
		vector_each (bucket, &view->events[event].buckets)
			kept[bucket->bucket] = export_keeps(view, bucket) ? bucket : NULL;
	}
	vector_each (sample, &view->profile->samples) {
		const struct view_bucket *bucket = kept[sample->bucket];

		if (bucket)
			vector_push(&samples,
				    (struct timed_sample){ sample->time, sample->period, bucket,
							   sample->fields, sample->stands_for });
	}
	vector_sort(&samples, compare_times);
	return samples;
}
