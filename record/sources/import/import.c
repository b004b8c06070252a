#include "record/sources/import/import.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "record/sources/import/container.h"
#include "record/sources/import/host_match.h"
#include "record/sources/perf/decode.h"

enum {
	FIRST_MAPPING_REACH = 4096 // Records to search for the first mapping.
};

struct importer {
	struct perf_container container;
	struct host_match host_match;
	struct counters counters;
	VECTOR(struct trace_event) events;
	const struct arch *arch; // NULL for one that hwprof cannot unwind.
	char *recorder;
};

static void importer_deinit(struct importer *importer)
{
	container_deinit(&importer->container);
	host_match_deinit(&importer->host_match);
	counters_deinit(&importer->counters);
	vector_free(&importer->events);
	free(importer->recorder);
}

bool import_recognises(int fd)
{
	uint8_t start[8];

	return container_has_magic((struct bytes){ start, fd_peek(fd, start, sizeof(start)) });
}

static struct error *observe(struct importer *importer, const struct container_entry *entry,
			     struct observation *out)
{
	struct perf_description *description = &importer->container.description;
	struct bytes record;

	TRY(container_read(&importer->container, entry, &record));
	uint32_t event = description_event_of(description, record);

	// A pipe may describe an event only after a record that seemed to be another's.
	if (event == INTERN_NONE ||
	    !perf_record_decode(record, &description->events.items[event].attr, out))
		*out = (struct observation){ .kind = OBSERVED_LOSS,
					     .loss = { .kind = LOSS_RECORDS, .count = 1 } };
	if (out->kind == OBSERVED_SAMPLE)
		out->sample.event = event;
	return NULL;
}

static struct error *match_host(struct importer *importer, int fd)
{
	SCOPED(vector_free) byte_buffer kernel_id = { 0 };
	struct observation first = { 0 };
	struct stat status;

	if (fstat(fd, &status))
		return error_system(errno, "read failed");
	for (size_t i = 0; i < MIN(importer->container.index.count, FIRST_MAPPING_REACH); i++) {
		TRY(observe(importer, &importer->container.index.items[i], &first));
		if (first.kind == OBSERVED_KERNEL_MAPPING && !kernel_id.count &&
		    text_starts_with(first.mapping.path, "[kernel.kallsyms]"))
			buffer_append(&kernel_id, first.mapping.build_id.data,
				      first.mapping.build_id.size);
		if (first.kind == OBSERVED_MAPPING && first.mapping.inode)
			break;
	}
	struct host_match_clues clues = {
		.written_at = timespec_ns(status.st_mtim),
		.first_mapping = first.kind == OBSERVED_MAPPING ? &first.mapping : NULL,
		.kernel_build_id = buffer_bytes(&kernel_id),
	};

	vector_each (entry, &importer->container.index)
		clues.last_time = MAX(clues.last_time, entry->time);
	host_match_init(&importer->host_match, &importer->container.description, &clues);
	return NULL;
}

static const struct arch *arch_of(const struct importer *importer)
{
	const char *name = description_text(&importer->container.description, FEATURE_ARCHITECTURE);

	if (!*name && importer->host_match.is_same_host)
		return &ARCH_NATIVE;
	if (strcmp(name, arch_x86_64.name) == 0)
		return &arch_x86_64;
	return strcmp(name, arch_aarch64.name) == 0 ? &arch_aarch64 : NULL;
}

static void describe_events(struct importer *importer)
{
	struct perf_description *description = &importer->container.description;

	for (size_t i = 0; i < description->events.count; i++) {
		struct trace_event row = perf_event_row(&description->events.items[i].attr);

		row.name = description_name_event(description, i);
		row.field_format = description_field_format(description, i);
		vector_push(&importer->events, row);
	}
}

static struct trace_run describe_run(struct importer *importer)
{
	const struct perf_description *description = &importer->container.description;
	struct trace_run run = {
		.planned = 1,
		.flags = RUN_USER_ONLY,
		.command =
			strings_bytes(&description->strings, description->texts[FEATURE_COMMAND]),
		.host = description_text(description, FEATURE_HOST),
		.architecture = description_text(description, FEATURE_ARCHITECTURE),
		.cpu_model = description_text(description, FEATURE_CPU_MODEL),
		.kernel = description_text(description, FEATURE_KERNEL),
		.cpu_count = description->cpu_count,
		.recorder = importer->recorder =
			mem_printf("perf %s", description_text(description, FEATURE_VERSION)),
		.sampler = IMPORT_SAMPLER,
	};

	vector_each (event, &description->events) {
		if (!event->attr.exclude_kernel)
			run.flags = 0;
		if (run.call_graph != CALL_GRAPH_UNWIND)
			run.call_graph = perf_call_graph(&event->attr) ?: run.call_graph;
		run.stack_copy = MAX(run.stack_copy, event->attr.sample_stack_user);
	}
	vector_each (entry, &importer->container.index) {
		if (entry->time && (!run.start || entry->time < run.start))
			run.start = entry->time;
	}
	if (description->wall_time)
		run.wall_start = description->wall_time + (run.start - description->clock_time);
	run.id = run.start ^ importer->container.size << 32;
	return run;
}

static void warn_of_omissions(const struct importer *importer, struct pipeline *pipeline)
{
	const struct perf_container *container = &importer->container;
	const struct diagnostics *diagnostics = pipeline_diagnostics(pipeline);
	uint64_t fields = 0;

	vector_each (event, &container->description.events)
		fields |=
			event->attr.sample_type &
			~(uint64_t)(perf_has_branches(&event->attr) ? PERF_SAMPLE_BRANCH_STACK : 0);
	if (container->has_hardware_trace || fields & PERF_SAMPLE_AUX)
		note(diagnostics, NOTE_WARNING,
		     "the hardware trace is left out; `perf inject --itrace` turns it into "
		     "samples");
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		note(diagnostics, NOTE_WARNING,
		     "the callers of `--call-graph lbr` are left out; record with `--call-graph "
		     "dwarf`");
	if (!container->is_finished)
		note(diagnostics, NOTE_WARNING,
		     "the perf recording is unfinished, cut or damaged; it is read as far as it "
		     "goes");
}

// Adds what the record itself lacks. Returns false if it should be skipped.
static bool fill_in(struct importer *importer, struct observation *observed)
{
	struct perf_description *description = &importer->container.description;

	if (observed->kind == OBSERVED_MAPPING)
		host_match_identify(&importer->host_match, description, &observed->mapping);
	if (observed->kind == OBSERVED_SAMPLE) {
		counters_apply(&importer->counters, &description->ids,
			       &description->events.items[observed->sample.event].attr, observed);
		if (!importer->arch && observed->sample.user.kind == USER_STACK_COPY)
			observed->sample.user.kind = USER_STACK_UNKNOWN;
	}
	// When it finishes, perf repeats the count of what was lost.
	return observed->kind != OBSERVED_LOSS || !observed->loss.is_summary;
}

static struct error *add_deferred_chain(struct importer *importer, struct observed_sample *sample)
{
	struct bytes chain;

	TRY(container_read_chain(&importer->container, sample->deferred_cookie, &chain));
	if (chain.size)
		sample->user = (struct user_stack){ USER_STACK_CHAIN, .chain = chain };
	return NULL;
}

static struct error *replay(struct importer *importer, struct pipeline *pipeline)
{
	struct observation observed = {
		.kind = OBSERVED_LOSS,
		.loss = { .kind = LOSS_SAMPLES, .count = importer->container.unreadable_records }
	};
	struct observation tick = { .kind = OBSERVED_NOTHING };

	if (observed.loss.count)
		TRY(pipeline_observe(pipeline, &observed));
	vector_each (entry, &importer->container.index) {
		// The pipeline frees ended processes only when it is told that time has passed.
		if (entry->time / NS_PER_SECOND > tick.time / NS_PER_SECOND) {
			tick.time = entry->time;
			TRY(pipeline_observe(pipeline, &tick));
		}
		TRY(observe(importer, entry, &observed));
		if (observed.kind == OBSERVED_SAMPLE && observed.sample.deferred_cookie)
			TRY(add_deferred_chain(importer, &observed.sample));
		if (fill_in(importer, &observed))
			TRY(pipeline_observe(pipeline, &observed));
	}
	return NULL;
}

struct error *import_perf_data(int input, int output, const char *symfs,
			       const struct diagnostics *diagnostics, struct run_totals *totals)
{
	SCOPED(importer_deinit) struct importer importer = { 0 };
	SCOPED(fd_close) int file = -1;

	raise_descriptor_limit();
	TRY(fd_make_seekable(input, &file));
	TRY(container_open(&importer.container, file));
	TRY(match_host(&importer, file));
	importer.host_match.capture.symfs = symfs;
	importer.arch = arch_of(&importer);
	describe_events(&importer);

	AUTO(writer_destroy) struct writer *writer = writer_create(output);
	AUTO(pipeline_destroy)
	struct pipeline *pipeline = pipeline_create(&(struct pipeline_setup){
		.writer = writer,
		.diagnostics = diagnostics,
		.arch = importer.arch ?: &ARCH_NATIVE,
		.capture = importer.host_match.capture,
		.run = describe_run(&importer),
		.events = importer.events.items,
		.event_count = importer.events.count,
	});

	warn_of_omissions(&importer, pipeline);
	TRY(replay(&importer, pipeline));
	return pipeline_finish(
		pipeline, importer.container.is_finished ? &(struct trace_end){ 0 } : NULL, totals);
}
