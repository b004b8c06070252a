#include "runtimes/perf_map/history.h"

#include <string.h>
#include <sys/param.h>

// Loads are indexed by address in buckets of several sizes, one size for each level. A load goes
// into the first level whose buckets are at least as large as it is, so it touches one or two.
// Adding thus costs the same for any size, and a search reads one bucket for each level.
enum {
	LEVELS = 6,
	MAX_VISITS = 1 << 12,
	MAX_NAME_BYTES = 1 << 26,
	MIN_TO_PRUNE = 1 << 12,
};

// Yields the loads that hold an address, newest first.
struct search {
	struct jit_history *history;
	uint64_t address;
	uint32_t next[LEVELS];
	unsigned visits;
};

static unsigned bits_of(unsigned level)
{
	return 6 + 4 * level;
}

static struct search search_start(struct jit_history *history, uint64_t address)
{
	struct search search = { .history = history, .address = address };

	for (unsigned level = 0; level < LEVELS; level++) {
		uint32_t id = history->levels_in_use >> level & 1
				      ? intern_find(&history->buckets,
						    { level, address >> bits_of(level) })
				      : INTERN_NONE;

		if (id != INTERN_NONE)
			search.next[level] = history->buckets.items[id].newest;
	}
	return search;
}

static struct jit_load *search_next(struct search *search)
{
	while (++search->visits <= MAX_VISITS) {
		uint32_t *newest = search->next;

		for (unsigned level = 1; level < LEVELS; level++) {
			if (search->next[level] > *newest)
				newest = &search->next[level];
		}
		if (!*newest)
			break;
		const struct jit_link *link = &search->history->links.items[*newest - 1];
		struct jit_load *load = &search->history->loads.items[link->load];

		*newest = link->older;
		if (search->address - load->start < load->size)
			return load;
	}
	return NULL;
}

static void link_into(struct jit_history *history, unsigned level, uint64_t index)
{
	struct jit_bucket *bucket = intern_item(&history->buckets, { level, index });

	vector_push(&history->links, (struct jit_link){ history->loads.count - 1, bucket->newest });
	bucket->newest = history->links.count;
	history->levels_in_use |= 1U << level;
}

static const char *keep_name(struct jit_history *history, const char *text)
{
	struct bytes name = { (const uint8_t *)text, strnlen(text, MAX_JIT_NAME) };
	size_t known_names = history->names.table.count;
	uint32_t id = strings_add_bytes(&history->names, name);

	history->name_bytes += history->names.table.count > known_names ? name.size : 0;
	return strings_text(&history->names, id);
}

static void append(struct jit_history *history, struct jit_load load)
{
	unsigned level = 0;

	vector_push(&history->loads, load);
	while (load.size > UINT64_C(1) << bits_of(level))
		level++;
	uint64_t first = load.start >> bits_of(level),
		 last = (load.start + load.size - 1) >> bits_of(level);

	link_into(history, level, first);
	if (last != first)
		link_into(history, level, last);
}

void jit_history_add(struct jit_history *history, struct jit_load load)
{
	history->is_full |=
		history->loads.count >= MAX_JIT_LOADS || history->name_bytes > MAX_NAME_BYTES;
	if (history->is_full || !load.size || load.size > MAX_JIT_CODE_SIZE ||
	    load.start + load.size < load.start)
		return;
	load.name = keep_name(history, load.name);

	struct search search = search_start(history, load.start);
	const struct jit_load *replaced = search_next(&search);

	history->was_misled |=
		replaced && replaced->name != load.name && replaced->last_found > load.latest;
	load.number = ++history->last_number;
	append(history, load);
}

// Two loads overlap if one holds the other's start. Marks the older of each such pair.
// Loads that are older than a newer one at that address are left to that one's own search.
static bool note_overlaps(struct jit_history *history, const struct jit_load *load, uint64_t time,
			  bool *is_overwritten)
{
	struct search search = search_start(history, load->start);

	for (const struct jit_load *other; (other = search_next(&search));) {
		const struct jit_load *older = MIN(load, other), *newer = MAX(load, other);

		if (other == load || newer->latest > time)
			continue;
		is_overwritten[older - history->loads.items] = true;
		if (newer == other)
			break;
	}
	return search.visits <= MAX_VISITS;
}

void jit_history_prune(struct jit_history *history, uint64_t time, struct jit_memory memory)
{
	struct jit_history kept = { .last_number = history->last_number,
				    .was_misled = history->was_misled };

	if (history->is_full ||
	    history->loads.count < history->count_after_pruning * 5 / 4 + MIN_TO_PRUNE)
		return;
	AUTO(free) bool *is_overwritten = mem_array(history->loads.count, sizeof(bool));

	history->count_after_pruning = history->loads.count;
	// To drop a load but miss one beneath it would bring an old name back.
	vector_each (load, &history->loads) {
		if (!note_overlaps(history, load, time, is_overwritten))
			return;
	}
	intern_free(&history->buckets);
	vector_free(&history->links);
	vector_each (load, &history->loads) {
		struct jit_load copy = *load;

		if (is_overwritten[load - history->loads.items] ||
		    (load->latest <= time && !memory.is_executable(memory.context, load)))
			continue;
		copy.name = keep_name(&kept, load->name);
		append(&kept, copy);
	}
	kept.count_after_pruning = kept.loads.count;
	jit_history_free(history);
	*history = kept;
}

void jit_history_free(struct jit_history *history)
{
	vector_free(&history->loads);
	intern_free(&history->buckets);
	vector_free(&history->links);
	strings_free(&history->names);
}

const struct jit_load *jit_history_find(struct jit_history *history, uint64_t address,
					uint64_t time)
{
	struct search search = search_start(history, address);
	struct jit_load *found = NULL;
	bool is_ambiguous = false;

	// A load that was dropped for lack of room may have replaced anything.
	if (history->is_full && history->loads.count &&
	    time >= vector_last(&history->loads)->earliest)
		return NULL;
	for (struct jit_load *load; (load = search_next(&search));) {
		// A newer load competes if it may have been there then, or came with this one.
		bool competes = found && (found->earliest <= time || found->latest == load->latest);

		is_ambiguous = competes && (is_ambiguous || found->name != load->name);
		found = load;
		if (load->latest <= time)
			break;
	}
	// An exact load time after the sample rules the code out. A perf map's time does not,
	// because the map may be written long after the code was loaded.
	if (!found || is_ambiguous || search.visits > MAX_VISITS ||
	    (found->earliest == found->latest && found->latest > time))
		return NULL;
	found->last_found = time;
	return found;
}
