// events/event_parse.c: lists and groups of events. docs/reference/events.md has the syntax.
#include <errno.h>
#include <string.h>

#include "events/breakpoint.h"
#include "events/event.h"
#include "events/lookup.h"
#include "events/modifiers.h"

#define BLANKS " \t\n"

struct parser {
	const char *at;
	struct event_lookup lookup;
	event_list events;
	size_t room; // How many more events may be looked up.
};

// One entry of a group. It is bound if its events can be opened only on their PMU's CPUs, as on a
// hybrid CPU. An unbound one, such as a software event, can join a group on any PMU.
struct member {
	event_list events;
	bool is_bound;
};

typedef VECTOR(struct member) member_list;

static void parser_deinit(struct parser *parser)
{
	lookup_deinit(&parser->lookup);
	events_free(&parser->events);
}

static void members_free(member_list *members)
{
	vector_each (member, members)
		events_free(&member->events);
	vector_free(members);
}

static struct error *too_many(void)
{
	return error_usage("that is more than %d events; choose fewer", MAX_EVENTS);
}

static bool accept_mark(struct parser *parser, char mark)
{
	parser->at += strspn(parser->at, BLANKS);
	if (*parser->at != mark)
		return false;
	parser->at++;
	return true;
}

// Takes the text up to the next blank, comma or brace that is not between slashes.
static char *take_word(struct parser *parser)
{
	const char *start = parser->at + strspn(parser->at, BLANKS);
	bool in_terms = false;

	for (parser->at = start + breakpoint_address_length(start); *parser->at; parser->at++) {
		if (!in_terms && strchr(",{}" BLANKS, *parser->at))
			break;
		in_terms ^= *parser->at == '/';
	}
	return mem_copy(start, parser->at - start);
}

static struct error *expected(const struct parser *parser, const char *what)
{
	if (*parser->at)
		return error_usage("expected %s at '%.40s'", what, parser->at);
	return error_usage("expected %s at the end of the event list", what);
}

// A name shows its group's modifiers too, except those that do not change what it counts.
static void name_modifiers(struct event *event, const char *own, const char *shared)
{
	AUTO(free) char *letters = mem_printf("%s%s", own, shared);
	char *end = letters + strlen(own);

	for (; *shared; shared++) {
		if (!strchr("SD", *shared) && !strchr(own, *shared))
			*end++ = *shared;
	}
	*end = '\0';
	if (*letters && !event->has_chosen_name)
		event_append_modifiers(event, letters);
}

// `shared` is the modifiers of the entry's group, or NULL if it is in none.
static struct error *resolve(struct parser *parser, const char *entry, const char *shared,
			     bool follows_leader, struct member *out)
{
	const char *own;

	TRY(lookup_entry(&parser->lookup, entry, &out->events, &own));
	if (out->events.count > parser->room)
		return too_many();
	parser->room -= out->events.count;
	out->is_bound = out->events.items->cpus.count;
	vector_each (event, &out->events) {
		bool is_later_match = event != out->events.items && !out->is_bound;

		event->follows_leader = shared && (follows_leader || is_later_match);
		TRY(modifiers_apply(own, shared ? shared : "", event));
		name_modifiers(event, own, shared ? shared : "");
		if (event->has_chosen_name && out->events.count > 1) {
			if (!event->pmu)
				return error_usage("it matches several events; leave out name=");
			event_rename(event, mem_printf("%s/%s/", event->pmu, event->name));
		}
	}
	return NULL;
}

static struct error *add_member(struct parser *parser, const char *entry, const char *shared,
				member_list *members)
{
	struct member *member = vector_push(members, (struct member){ 0 });
	struct error *err = resolve(parser, entry, shared, members->count > 1, member);

	// An unknown name is quoted in its error already.
	if (err && err->usage && err->code == ENOENT)
		return err;
	return error_wrap(err, "%.200s", entry);
}

static const struct event *event_on(const struct member *member, const char *pmu)
{
	vector_each (event, &member->events) {
		if (strcmp(event->pmu, pmu) == 0)
			return event;
	}
	return NULL;
}

static bool all_can_be_on(const member_list *members, const char *pmu)
{
	vector_each (member, members) {
		if (member->is_bound && !event_on(member, pmu))
			return false;
	}
	return true;
}

// Adds the group on the PMU of `anchor`, whose CPUs its unbound members then share.
static void add_group_on(const member_list *members, const struct event *anchor, event_list *out)
{
	vector_each (member, members) {
		if (member->is_bound) {
			vector_push(out, event_copy(event_on(member, anchor->pmu)));
			continue;
		}
		vector_each (event, &member->events) {
			struct event *copy = vector_push(out, event_copy(event));

			event_rename(copy, mem_printf("%s@%s", event->name, anchor->pmu));
			copy->cpus.count = 0;
			vector_each (cpu, &anchor->cpus)
				vector_push(&copy->cpus, *cpu);
		}
	}
}

// The kernel keeps a group on one PMU, so it is repeated on each that has all its members.
static struct error *add_bound_group(const member_list *members, const struct member *bound,
				     event_list *out)
{
	size_t before = out->count;

	vector_each (anchor, &bound->events) {
		if (all_can_be_on(members, anchor->pmu))
			add_group_on(members, anchor, out);
		if (out->count > MAX_EVENTS)
			return too_many();
	}
	if (out->count == before)
		return error_usage("the group of %s spans several PMUs; make a group for each",
				   bound->events.items->name);
	return NULL;
}

static struct error *add_members(const member_list *members, event_list *out)
{
	vector_each (member, members) {
		if (member->is_bound && members->count > 1)
			return add_bound_group(members, member, out);
	}
	vector_each (member, members) {
		vector_each (event, &member->events)
			vector_push(out, event_copy(event));
	}
	return NULL;
}

static struct error *take_entry(struct parser *parser, name_list *entries)
{
	char *entry = *vector_push(entries, take_word(parser));

	return *entry ? NULL : expected(parser, "an event");
}

static struct error *take_group(struct parser *parser, name_list *entries, char **modifiers)
{
	do
		TRY(take_entry(parser, entries));
	while (accept_mark(parser, ','));
	if (!accept_mark(parser, '}'))
		return expected(parser, "',' or '}'");
	*modifiers = accept_mark(parser, ':') ? take_word(parser) : mem_strdup("");
	return NULL;
}

static struct error *parse_item(struct parser *parser)
{
	SCOPED(names_free) name_list entries = { 0 };
	SCOPED(members_free) member_list members = { 0 };
	AUTO(free) char *shared = NULL;

	TRY(accept_mark(parser, '{') ? take_group(parser, &entries, &shared)
				     : take_entry(parser, &entries));
	vector_each (entry, &entries)
		TRY(add_member(parser, *entry, shared, &members));
	return add_members(&members, &parser->events);
}

struct error *events_parse(const char *text, event_list *out)
{
	SCOPED(parser_deinit) struct parser parser = { .at = text, .room = MAX_EVENTS };

	if (strnlen(text, MAX_EVENT_TEXT + 1) > MAX_EVENT_TEXT)
		return error_usage("the event list is longer than %d bytes; shorten it",
				   MAX_EVENT_TEXT);
	do
		TRY(parse_item(&parser));
	while (accept_mark(&parser, ','));
	if (*parser.at)
		return expected(&parser, "','");
	if (out->count + parser.events.count > MAX_EVENTS)
		return too_many();
	vector_each (event, &parser.events)
		vector_push(out, *event);
	parser.events.count = 0;
	return NULL;
}
