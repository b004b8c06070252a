// A line is contended if threads of one process use it and not all of them only read, or if a load
// found it modified in another core's cache. Loads and stores are separate events, so the samples
// of all events count together. Sharing is false where no address was used by two threads.
#include "report/table/sharing.h"

#include <inttypes.h>
#include <sys/param.h>

#include "profile/data_source.h"
#include "profile/detail_keys.h"
#include "report/table/print.h"

struct access_counts {
	uint64_t samples, loads, stores, hit_modified;
};

// What one thread did at one address, from one line of code.
struct side {
	struct {
		uint64_t address;
		uint32_t run, process, tid, frame;
	} key;
	uint32_t thread, detail_plus_one; // Of its first sample.
	struct access_counts counts;
};

typedef INTERN(struct side) side_table;

struct cache_line {
	const struct side *sides;
	size_t side_count, thread_count;
	struct access_counts counts;
	bool shares_an_address;
};

typedef VECTOR(struct cache_line) line_list;

static void counts_add(struct access_counts *sum, struct access_counts more)
{
	sum->samples += more.samples;
	sum->loads += more.loads;
	sum->stores += more.stores;
	sum->hit_modified += more.hit_modified;
}

static struct access_counts counts_of(uint64_t source, uint64_t samples)
{
	bool writes = data_source_is_store(source) || data_source_is_locked(source);

	return (struct access_counts){ samples,
				       data_source_is_load(source) && !writes ? samples : 0,
				       writes ? samples : 0,
				       data_source_hit_modified(source) ? samples : 0 };
}

static void add_sides(const struct view *view, uint32_t event, side_table *sides)
{
	vector_each (shown, &view->events[event].buckets) {
		const struct profile_bucket *bucket = view_bucket_of(view, shown);
		const struct profile_thread *thread =
			&view->profile->threads.items[bucket->key.thread];
		struct sample_detail detail =
			profile_detail(view->profile, bucket->key.detail_plus_one);

		if (!detail.address || !view_frame_at(view, shown->owner)->picked)
			continue;
		// The kernel's memory is the same in every process.
		struct side *side = intern_item(
			sides, { detail.address, thread->key.run,
				 detail.address >> 63 ? 0 : thread->key.process, thread->key.tid,
				 view->nodes.items[shown->owner].frame });

		if (!side->counts.samples) {
			side->thread = bucket->key.thread;
			side->detail_plus_one = bucket->key.detail_plus_one;
		}
		counts_add(&side->counts, counts_of(detail.source, bucket->weight.samples));
	}
}

static uint64_t line_address(const struct side *side)
{
	return side->key.address - side->key.address % CACHE_LINE_SIZE;
}

static int compare_lines_of(const struct side *a, const struct side *b)
{
	return COMPARE(a->key.run, b->key.run) ?: COMPARE(a->key.process, b->key.process)
		       ?: COMPARE(line_address(a), line_address(b));
}

static int compare_sides(const void *left, const void *right)
{
	const struct side *a = left, *b = right;

	return compare_lines_of(a, b) ?: COMPARE(a->key.address, b->key.address)
		       ?: COMPARE(a->key.tid, b->key.tid) ?: COMPARE(a->key.frame, b->key.frame);
}

// Of the line that the first of these sorted sides is on.
static struct cache_line describe_line(const struct side *first, const struct side *end)
{
	SCOPED(intern_free) INTERN(struct { uint32_t key; }) threads = { 0 };
	struct cache_line line = { .sides = first };

	for (const struct side *side = first; side < end && !compare_lines_of(first, side);
	     side++) {
		intern_id(&threads, side->key.tid);
		counts_add(&line.counts, side->counts);
		line.side_count++;
		line.shares_an_address |= side > first &&
					  side->key.address == side[-1].key.address &&
					  side->key.tid != side[-1].key.tid;
	}
	line.thread_count = threads.count;
	return line;
}

static int compare_lines(const void *left, const void *right)
{
	const struct cache_line *a = left, *b = right;

	return COMPARE(b->counts.hit_modified, a->counts.hit_modified)
		       ?: COMPARE(b->counts.samples, a->counts.samples) ?: COMPARE(a->sides, b->sides);
}

static void find_contended(const side_table *sides, line_list *out)
{
	for (size_t next = 0; next < sides->count;) {
		struct cache_line line =
			describe_line(&sides->items[next], sides->items + sides->count);

		if (line.counts.hit_modified ||
		    (line.thread_count > 1 && line.counts.loads < line.counts.samples))
			vector_push(out, line);
		next += line.side_count;
	}
	vector_sort(out, compare_lines);
}

static const char *kind_of(const struct cache_line *line)
{
	if (line->thread_count < 2)
		return "unknown";
	return line->shares_an_address ? "true" : "false";
}

static void begin_sides(struct printer *printer)
{
	static const struct printer_column columns[] = {
		{ "line", .csv_only = true },
		{ "pid", .type = TYPE_INTEGER, .csv_only = true },
		{ "sharing", .csv_only = true },
		{ "dso_daddr", .csv_only = true },
		{ "offset", "Offset", .type = TYPE_INTEGER },
		{ "samples", "Samples", .type = TYPE_COUNT },
		{ "loads", .type = TYPE_COUNT },
		{ "stores", "Stores", .type = TYPE_COUNT },
		{ "hitm", "HitM", .type = TYPE_COUNT },
		{ "tid", "Tid", .type = TYPE_INTEGER },
		{ "comm", "Command", .type = TYPE_TEXT },
		{ "symbol_daddr", "Variable", .type = TYPE_TEXT },
		{ "sym", "Symbol", .type = TYPE_TEXT },
		{ "srcline", "Source:Line", .type = TYPE_TEXT },
	};

	printer_begin_table(printer, "accesses");
	printer_add_columns(printer, columns);
}

static void print_line(struct printer *printer, const struct view *view,
		       const struct cache_line *line)
{
	struct sample_detail first = profile_detail(view->profile, line->sides->detail_plus_one);
	const char *mapping = view_text(view, name_data_mapping(view, &first));
	uint32_t pid = view->profile->threads.items[line->sides->thread].key.pid;
	AUTO(free) char *address = mem_printf("%#" PRIx64, line_address(line->sides));
	AUTO(free)
	char *verdict = line->thread_count < 2
				? mem_strdup("shared with a thread that was not sampled")
				: mem_printf("%s sharing by %zu threads", kind_of(line),
					     line->thread_count);
	AUTO(free)
	char *heading = mem_printf("Line %s in %s, process %" PRIu32 ": %s", address, mapping, pid,
				   verdict);

	printer_begin_record(printer, NULL, heading);
	printer_text(printer, "line", NULL, address);
	printer_field(printer, "pid", NULL, TYPE_INTEGER, pid);
	printer_text(printer, "sharing", NULL, kind_of(line));
	printer_text(printer, "dso_daddr", NULL, mapping);
	begin_sides(printer);
	for (const struct side *side = line->sides; side < line->sides + line->side_count; side++) {
		const struct frame *frame = &view->frames.items[side->key.frame];
		struct sample_detail detail = profile_detail(view->profile, side->detail_plus_one);

		printer_add_cells(printer, address, pid, kind_of(line), mapping,
				  side->key.address % CACHE_LINE_SIZE, side->counts.samples,
				  side->counts.loads, side->counts.stores,
				  side->counts.hit_modified);
		printer_add_row(
			printer, side->key.tid, view_text(view, view->thread_names[side->thread]),
			view_text(view, name_variable(view, &detail)),
			view_text(view, frame->key.label), view_text(view, frame->key.line));
	}
	printer_end_table(printer);
	printer_end_record(printer);
}

void sharing_print(const struct view *view, const struct output *output)
{
	SCOPED(intern_free) side_table sides = { 0 };
	SCOPED(vector_free) line_list lines = { 0 };
	size_t room = report_line_limit(output, 1), shown = 0;
	struct printer printer;

	for (uint32_t event = view->first_event; event < view->end_event; event++)
		add_sides(view, event, &sides);
	vector_sort(&sides, compare_sides); // Nothing is looked up in it from here on.
	find_contended(&sides, &lines);
	printer_begin(&printer, output);
	printer_begin_list(&printer, "lines");
	for (; shown < lines.count && room; shown++) {
		print_line(&printer, view, &lines.items[shown]);
		room -= MIN(room, lines.items[shown].side_count + 3);
	}
	if (!lines.count && output->format == FORMAT_CSV) { // It still has a header.
		begin_sides(&printer);
		printer_end_table(&printer);
	}
	printer_end_list(&printer);
	printer_end(&printer);
	report_print_rest(lines.count - shown, "more line", "", output);
	if (!lines.count && output_is_for_people(output))
		fputs("No sampled cache line was written by one thread and used by another.\n",
		      output->file);
}
