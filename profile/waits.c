#include "profile/waits.h"

#include <inttypes.h>
#include <string.h>

#include "base/suggest.h"
#include "base/text.h"

static const struct {
	const char *name, *option;
} kinds[WAIT_LIMIT] = {
	[WAIT_NONE] = { "[running]", "running" },
	[WAIT_OTHER] = { "other", "other" },
	[WAIT_PREEMPTED] = { "preempted", "preempted" },
	[WAIT_LOCK] = { "lock", "lock" },
	[WAIT_SLEEP] = { "sleep", "sleep" },
	[WAIT_IO] = { "I/O", "io" },
	[WAIT_CHILD] = { "child or join", "child" },
	[WAIT_LOST] = { "[lost]", "lost" },
	[WAIT_POLL] = { "poll", "poll" },
	[WAIT_NETWORK] = { "network or pipe", "network" },
	[WAIT_DISK] = { "disk", "disk" },
};

const char *wait_name(uint32_t wait)
{
	return wait < WAIT_LIMIT ? kinds[wait].name : UNKNOWN_NAME;
}

static struct error *add_kind(const char *word, unsigned *bits)
{
	struct suggestion nearest = { .typed = word };

	if (strcasecmp(word, "pipe") == 0)
		word = kinds[WAIT_NETWORK].option;
	else if (strcasecmp(word, "join") == 0)
		word = kinds[WAIT_CHILD].option;
	for (unsigned kind = 0; kind < WAIT_LIMIT; kind++) {
		suggestion_offer(&nearest, kinds[kind].option);
		if (strcasecmp(word, kinds[kind].option) != 0 &&
		    strcasecmp(word, kinds[kind].name) != 0)
			continue;
		*bits |= 1u << kind;
		if (kind == WAIT_IO)
			*bits |= 1u << WAIT_NETWORK | 1u << WAIT_DISK;
		return NULL;
	}
	return suggestion_error(&nearest, "kind of wait",
				"give lock, poll, network, pipe, disk, io, sleep, child, join, "
				"preempted or other");
}

struct error *wait_kinds_parse(const char *names, unsigned *bits)
{
	AUTO(free) char *copy = mem_strdup(names);

	for (char *rest = copy; rest;)
		TRY(add_kind(strsep(&rest, ","), bits));
	return NULL;
}

static bool is_in_c_library(const struct view *view, const struct frame *frame)
{
	static const char *const prefixes[] = { "libc.so",  "libc-2.", "libpthread", "ld-linux",
						"ld-musl-", "ld-2.",   "[vdso]" };
	const char *object = view_text(view, frame->key.object_name);

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (text_starts_with(object, prefixes[i]))
			return true;
	}
	return false;
}

uint32_t *view_own_nodes(const struct view *view)
{
	uint32_t *own = mem_array(view->nodes.count, sizeof(*own));
	AUTO(free) bool *is_library = mem_array(view->frames.count, sizeof(bool));

	for (size_t i = 0; i < view->frames.count; i++)
		is_library[i] = is_in_c_library(view, &view->frames.items[i]);
	for (uint32_t node = ROOT_NODE + 1; node < view->nodes.count; node++) {
		const struct view_node *nodes = view->nodes.items;
		uint32_t above = own[nodes[node].parent],
			 kind = view_frame_at(view, node)->key.kind;
		bool has_better = above != ROOT_NODE && !is_library[nodes[above].frame];

		own[node] = kind == FRAME_KERNEL || kind == FRAME_INLINED ||
					    (is_library[nodes[node].frame] && has_better)
				    ? above
				    : node;
	}
	return own;
}

static uint32_t add_word(const struct view *view, const char *word)
{
	return strings_add(&view->profile->strings, word);
}

uint32_t own_function_name(const struct view *view, uint32_t own_node)
{
	return own_node == ROOT_NODE ? add_word(view, "[kernel]")
				     : view_frame_at(view, own_node)->key.label;
}

uint32_t waker_node(const struct view *view, const struct sample_key *key)
{
	uint32_t stack = profile_wait_detail(view->profile, key).stack;

	return stack < FIRST_STACK_ID ? ROOT_NODE : view->stack_nodes.items[stack];
}

static uint32_t cause_name(const struct view *view, const struct sample_key *key)
{
	static const char *const names[WAKER_LIMIT] = {
		[WAKER_UNKNOWN] = UNKNOWN_NAME,
		[WAKER_THREAD] = UNKNOWN_NAME,
		[WAKER_TIMER] = "[timer]",
		[WAKER_INTERRUPT] = "[interrupt]",
		[WAKER_EXIT] = "[exit]",
		[WAKER_SCHEDULER] = "[scheduler]",
		[WAKER_NOT_YET] = "[still waiting]",
	};

	if (!(view->profile->events.items[key->event].flags & EVENT_OFF_CPU) && !key->wait)
		return add_word(view, wait_name(WAIT_NONE));
	return add_word(view, names[profile_wait_detail(view->profile, key).waker]);
}

uint32_t waker_name(const struct view *view, const uint32_t *own_nodes,
		    const struct sample_key *key)
{
	uint32_t node = waker_node(view, key);

	if (profile_wait_detail(view->profile, key).waker != WAKER_THREAD || node == ROOT_NODE)
		return cause_name(view, key);
	return own_function_name(view, own_nodes[node]);
}

uint32_t waker_thread_name(const struct view *view, const struct sample_key *key)
{
	uint32_t thread = profile_wait_detail(view->profile, key).thread;

	return thread == NO_ID ? cause_name(view, key) : view->thread_names[thread];
}

// An address means nothing outside its process.
uint32_t futex_name(const struct view *view, const struct sample_key *key)
{
	uint64_t address = profile_wait_detail(view->profile, key).futex;

	if (!address)
		return add_word(view, "[none]");
	return profile_add_text(view->profile, "%#" PRIx64 " in %" PRIu32, address,
				view->profile->threads.items[key->thread].key.pid);
}
