#include "report/annotate/lines.h"

#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "report/annotate/code.h"
#include "report/annotate/source_files.h"
#include "report/diagnostics/remedies.h"
#include "symbolize/content_hash.h"
#include "symbolize/dwarf/source.h"
#include "symbolize/folded_name.h"

// A packed trace has the lines of its sampled instructions.
static uint32_t packed_level(const struct annotation *annotation, uint64_t offset,
			     struct source_level *out)
{
	const struct profile *profile = annotation->profile;
	uint32_t depth = 0;

	for (; depth < MAX_SOURCE_LEVELS; depth++) {
		uint32_t id = intern_find(&profile->sources, { offset, annotation->object, depth });

		if (id == NO_ID)
			break;
		const struct profile_source *source = &profile->sources.items[id];

		*out = (struct source_level){ source->function, source->file, source->line };
	}
	return depth;
}

static void assign_line(struct annotation *annotation, const struct annotation_request *request,
			struct instruction *instruction, const struct source_batch *batch)
{
	size_t index = vector_count_up_to(&batch->queries, address, instruction->address);
	const struct source_query *query = index ? &batch->queries.items[index - 1] : NULL;
	uint32_t depth = query && query->address == instruction->address ? query->count : 0;
	struct source_level level = { 0 };

	// The trace's own lines must not join those of debug data, whose files add_texts reads.
	if (depth)
		level = batch->levels.items[query->first + depth - 1];
	else if (!batch->levels.count)
		depth = packed_level(annotation, instruction->offset, &level);
	instruction->line = NO_ID;
	if (!level.file || !level.line)
		return;

	const char *function = profile_text(annotation->profile, level.function);
	uint32_t inlined = depth > 1 ? code_name(request, *function ? function : UNKNOWN_NAME) : 0;

	instruction->line = intern_id(&annotation->lines, { level.file, level.line, inlined });
	weight_add(&annotation->lines.items[instruction->line].weight, instruction->weight);
}

static uint64_t recording_time(const struct profile *profile)
{
	uint64_t earliest = UINT64_MAX;

	vector_each (run, &profile->runs)
		earliest = MIN(earliest, run->row.wall_start ?: UINT64_MAX);
	return earliest;
}

static uint64_t modification_time(const struct elf_file *file)
{
	struct stat status;

	return file && !fstat(file->fd, &status) ? timespec_ns(status.st_mtim) : UINT64_MAX;
}

// The copy in the cache is younger than the build, so the original counts too: as it is now, and as
// it was recorded.
static uint64_t build_time(const struct annotation *annotation, const struct elf_file *binary)
{
	struct profile *profile = annotation->profile;
	const struct profile_object *object = &profile->objects.items[annotation->object];
	struct bytes build_id = strings_bytes(&profile->strings, object->key.build_id);
	struct bytes recorded = strings_bytes(&profile->strings, object->key.content_hash);
	AUTO(elf_file_close)
	struct elf_file *original =
		elf_file_try_open(profile_text(profile, object->key.path), ELF_MAY_CHANGE);
	struct content_hash hash;
	bool is_same = false;

	if (original && build_id.size)
		is_same = bytes_equal(original->build_id, build_id);
	else if (original && content_hash_of(original->fd, &hash))
		is_same = bytes_equal(content_hash_bytes(&hash), recorded);

	uint64_t time =
		MIN(modification_time(binary), modification_time(is_same ? original : NULL));

	return object->modified && object->modified < time ? object->modified : time;
}

static void add_texts(struct annotation *annotation, struct build_files *files,
		      const struct build_search *search)
{
	struct strings *strings = &annotation->profile->strings;
	Dwarf *dwarf = files ? build_files_dwarf(files) : NULL;
	SCOPED(source_files_deinit)
	struct source_files sources = {
		.strings = strings,
		.symfs = search->symfs,
		.diagnostics = search->diagnostics,
		.recorded_at = recording_time(annotation->profile),
	};

	// Otherwise a stranger's trace could name any file on this machine.
	if (!dwarf) {
		note(search->diagnostics, NOTE_INFO,
		     "no source text without the build's debug data; give --symfs DIR");
		return;
	}
	sources.built_at = build_time(annotation, build_files_binary(files));
	checksums_read(dwarf, annotation->instructions.items->address, strings, &sources.checksums);
	vector_each (line, &annotation->lines) {
		const char *text = source_files_line(&sources, line->key.file, line->key.number);

		if (text)
			line->text = profile_add_text(annotation->profile, "%.*s", MAX_SOURCE_TEXT,
						      text + strspn(text, " \t"));
	}
}

void lines_add(struct annotation *annotation, struct build_files *files,
	       const struct annotation_request *request)
{
	const struct profile_object *object =
		&annotation->profile->objects.items[annotation->object];
	SCOPED(source_batch_deinit)
	struct source_batch batch = { .with_lines = true,
				      .strings = &annotation->profile->strings };

	vector_each (instruction, &annotation->instructions) {
		if (!batch.queries.count ||
		    vector_last(&batch.queries)->address < instruction->address)
			vector_push(&batch.queries,
				    (struct source_query){ .address = instruction->address });
	}
	if (files)
		source_resolve(files, &batch);
	vector_each (instruction, &annotation->instructions)
		assign_line(annotation, request, instruction, &batch);

	if (annotation->lines.count)
		add_texts(annotation, batch.levels.count ? files : NULL, &request->search);
	else if (name_is_folded(profile_text(annotation->profile, annotation->label)))
		note(request->search.diagnostics, NOTE_INFO,
		     "no source lines, as several functions share this code; build with "
		     "-fno-ipa-icf, "
		     "and link without --icf");
	else if (files && build_files_binary(files))
		note(request->search.diagnostics, NOTE_INFO, "no source lines for %s: %s",
		     profile_text(annotation->profile, annotation->object_name),
		     remedy_for_missing_sources(annotation->profile, object));
}
