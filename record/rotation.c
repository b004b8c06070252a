#include "record/rotation.h"

#include <errno.h>
#include <malloc.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/units.h"
#include "record/period_folder.h"

// The wall clock moves further than this from the samples' only when it is set, or on a suspend.
#define CLOCK_JUMP ((int64_t)NS_PER_SECOND)

struct rotation {
	const struct record_settings *settings;
	struct writer *writer;
	const struct diagnostics *diagnostics;
	struct period_folder folder;
	struct trace_run run; // Of the current file.
	struct error *failure; // Of the current file.
	uint64_t size;

	// Since the last file that was written whole.
	bool has_warned;
	uint64_t unwritten_samples;
};

struct error *rotation_create(const struct record_settings *settings, struct writer *writer,
			      const struct diagnostics *diagnostics, struct rotation **out)
{
	AUTO(rotation_destroy) struct rotation *rotation = mem_zalloc(sizeof(*rotation));

	rotation->settings = settings;
	rotation->writer = writer;
	rotation->diagnostics = diagnostics;
	TRY(period_folder_open(settings->output, &rotation->folder));
	*out = TAKE(rotation);
	return NULL;
}

void rotation_destroy(struct rotation *rotation)
{
	if (!rotation)
		return;
	period_folder_close(&rotation->folder);
	error_free(rotation->failure);
	free(rotation);
}

// Takes over the error, which may be NULL.
static void note_if_failed(struct rotation *rotation, struct error *err)
{
	rotation->failure = error_first(rotation->failure, err);
	if (!rotation->failure || rotation->has_warned)
		return;
	rotation->has_warned = true;
	note(rotation->diagnostics, NOTE_WARNING,
	     "%s: %s; samples are dropped until a new file can be written", rotation->folder.path,
	     rotation->failure->message);
}

static void begin_file(struct rotation *rotation)
{
	AUTO(error_free) struct error *earlier = TAKE(rotation->failure);

	period_folder_trim(&rotation->folder, rotation->settings->keep,
			   earlier && (earlier->code == ENOSPC || earlier->code == EDQUOT));
	note_if_failed(rotation,
		       period_folder_begin_file(&rotation->folder, rotation->run.wall_start,
						rotation->settings->rotate));
	writer_restart(rotation->writer, rotation->folder.file);
}

static void end_file(struct rotation *rotation)
{
	note_if_failed(rotation, writer_flush(rotation->writer));
	note_if_failed(rotation,
		       period_folder_end_file(&rotation->folder, writer_size(rotation->writer)));
	rotation->size += writer_size(rotation->writer);
	if (rotation->failure) {
		rotation->unwritten_samples += writer_unwritten_samples(rotation->writer);
		return;
	}
	if (rotation->has_warned)
		note(rotation->diagnostics, NOTE_WARNING,
		     "writing to %s again, after dropping %s samples", rotation->folder.path,
		     units_count(rotation->unwritten_samples).text);
	rotation->has_warned = false;
	rotation->unwritten_samples = 0;
}

void rotation_start(struct rotation *rotation, const struct trace_run *run)
{
	rotation->run = *run;
	begin_file(rotation);
}

static void tell_readers_of_gap(const struct rotation *rotation)
{
	AUTO(free)
	char *text = mem_printf("%s samples from before %s are missing, because the recorder could "
				"not write them; give its folder more room, or a smaller --keep",
				units_count(rotation->unwritten_samples).text,
				rotation->folder.file_name);

	writer_add(rotation->writer, &(struct trace_note){ text });
}

static void rotate(struct rotation *rotation, struct pipeline *pipeline, uint64_t time)
{
	struct trace_run *run = &rotation->run;

	pipeline_end_period(pipeline, time);
	end_file(rotation);
	run->id++;
	run->start = time;
	run->wall_start = time + clock_offset(CLOCK_MONOTONIC, CLOCK_REALTIME);
	begin_file(rotation);
	pipeline_begin_period(pipeline, run);
	malloc_trim(0); // Otherwise the recorder would stay at its peak size.
	if (rotation->unwritten_samples)
		tell_readers_of_gap(rotation);
}

static bool has_clock_jumped(const struct trace_run *run)
{
	int64_t then = run->wall_start - run->start;

	return llabs(clock_offset(CLOCK_MONOTONIC, CLOCK_REALTIME) - then) > CLOCK_JUMP;
}

void rotation_observe(struct rotation *rotation, struct pipeline *pipeline,
		      const struct observation *observed)
{
	const struct trace_run *run = &rotation->run;
	uint64_t length = rotation->settings->rotate;

	while (observed->time >= run->start + length)
		rotate(rotation, pipeline, run->start + length);
	// A file ties the samples' clock to the wall clock only once.
	if (observed->kind == OBSERVED_NOTHING && observed->time > run->start &&
	    has_clock_jumped(run))
		rotate(rotation, pipeline, observed->time);
	note_if_failed(rotation, pipeline_observe(pipeline, observed));
}

struct error *rotation_finish(struct rotation *rotation, struct pipeline *pipeline,
			      const struct trace_end *end, uint64_t time, struct run_totals *totals)
{
	// CPU times are left out, as they are not this period's alone.
	struct trace_end last = { (end->flags & END_HAS_STATUS) | END_HAS_ELAPSED, end->exit_code,
				  end->signal, .elapsed = time - MIN(time, rotation->run.start) };

	note_if_failed(rotation, pipeline_finish(pipeline, &last, totals));
	end_file(rotation);
	return error_copy(rotation->failure);
}

uint64_t rotation_size(const struct rotation *rotation)
{
	return rotation->size;
}
