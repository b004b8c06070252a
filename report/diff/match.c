#include "report/diff/match.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/file.h"
#include "base/text.h"
#include "report/diff/folded.h"

#define NAMELESS_CODE "[no symbol]"

enum {
	COMM_LENGTH = 15,
	MAX_CANDIDATES = 256, // On each side. Comparing every pair of more would take too long.
};

// How surely two objects are one. Within a rank, shared function names decide.
enum likeness {
	UNLIKE,
	SHARES_FUNCTIONS,
	BOTH_PROGRAMS,
	SAME_STEM,
	SAME_CONTENT
};

// All the objects that go by one name.
struct same_name_objects {
	uint32_t key; // The name.
	bool is_on[SIDES];
	bool is_program; // It is what a run's command executed.
	uint32_t content, stem, new_name;
	INTERN(struct { uint32_t key; }) functions;
};

struct matcher {
	struct profile *profile;
	INTERN(struct same_name_objects) by_name;
};

struct pairing {
	struct same_name_objects *before, *after;
	enum likeness likeness;
	size_t shared;
};

static void matcher_deinit(struct matcher *matcher)
{
	vector_each (objects, &matcher->by_name)
		intern_free(&objects->functions);
	intern_free(&matcher->by_name);
}

static struct same_name_objects *objects_named(struct matcher *matcher, uint32_t object)
{
	return intern_item(&matcher->by_name, name_object(matcher->profile, object));
}

// libc-2.31.so and libc.so.6 are both libc; app-3f2a9c is app.
static uint32_t stem_of(struct profile *profile, const char *name)
{
	size_t length = 0;

	for (; name[length] && name[length] != '.'; length++) {
		const char *rest = name + length + 1;

		if (strchr("-_", name[length]) &&
		    (isdigit((unsigned char)*rest) || strspn(rest, "0123456789abcdef") >= 8))
			break;
	}
	return profile_add_text(profile, "%.*s", (int)length, name);
}

// Whether the run's command starts with this file, by whatever path.
static bool is_started_by(const struct profile *profile, const struct run *run, uint32_t name)
{
	return run->row.command.size && strcmp(path_base((const char *)run->row.command.data),
					       profile_text(profile, name)) == 0;
}

static void gather(struct matcher *matcher, const struct run_sets *run_sets)
{
	struct profile *profile = matcher->profile;

	for (uint32_t run = 0; run < profile->runs.count; run++) {
		vector_each (mapping, &profile->runs.items[run].mappings) {
			const struct profile_object *object =
				&profile->objects.items[mapping->key.object];
			struct same_name_objects *objects =
				objects_named(matcher, mapping->key.object);

			if (object->key.kind != OBJECT_FILE)
				continue;
			objects->is_on[side_of_run(run_sets, run)] = true;
			objects->is_program |=
				is_started_by(profile, &profile->runs.items[run], objects->key);
			objects->content = object->key.build_id ? object->key.build_id
								: object->key.content_hash;
			objects->stem = stem_of(profile, profile_text(profile, objects->key));
		}
	}
	vector_each (function, &profile->functions) {
		struct same_name_objects *objects = objects_named(matcher, function->key.object);
		const char *name = profile_text(profile, function->key.name);

		// Every program has these.
		if (*name && objects->is_on[BEFORE] != objects->is_on[AFTER] &&
		    strcmp(name, "main") != 0 && strcmp(name, "_start") != 0 &&
		    !text_ends_with(name, "@plt"))
			intern_id(&objects->functions, function->key.name);
	}
}

static struct pairing compare(struct same_name_objects *before, struct same_name_objects *after)
{
	struct pairing pairing = { before, after, UNLIKE, 0 };

	vector_each (function, &before->functions)
		pairing.shared += intern_find(&after->functions, function->key) != NO_ID;
	if (before->content && before->content == after->content)
		pairing.likeness = SAME_CONTENT;
	else if (before->stem && before->stem == after->stem)
		pairing.likeness = SAME_STEM;
	else if (before->is_program && after->is_program)
		pairing.likeness = BOTH_PROGRAMS;
	else if (2 * pairing.shared > MIN(before->functions.count, after->functions.count))
		pairing.likeness = SHARES_FUNCTIONS;
	return pairing;
}

static int compare_pairings(const void *left, const void *right)
{
	const struct pairing *a = left, *b = right;

	return COMPARE(b->likeness, a->likeness) ?: COMPARE(b->shared, a->shared);
}

static void pair_up(struct matcher *matcher, const struct diagnostics *diagnostics)
{
	VECTOR(struct same_name_objects *) lone[SIDES] = { 0 };
	SCOPED(vector_free) VECTOR(struct pairing) pairings = { 0 };

	vector_each (objects, &matcher->by_name) {
		enum side side = objects->is_on[AFTER] ? AFTER : BEFORE;

		if (objects->is_on[BEFORE] != objects->is_on[AFTER] &&
		    lone[side].count < MAX_CANDIDATES)
			vector_push(&lone[side], objects);
	}
	vector_each (before, &lone[BEFORE]) {
		vector_each (after, &lone[AFTER])
			vector_push(&pairings, compare(*before, *after));
	}
	vector_free(&lone[BEFORE]);
	vector_free(&lone[AFTER]);

	vector_sort(&pairings, compare_pairings);
	vector_each (pairing, &pairings) {
		if (pairing->likeness == UNLIKE || pairing->before->new_name ||
		    pairing->after->new_name)
			continue;
		pairing->before->new_name = pairing->after->new_name = pairing->after->key;
		note(diagnostics, NOTE_INFO, "comparing %s with %s",
		     profile_text(matcher->profile, pairing->before->key),
		     profile_text(matcher->profile, pairing->after->key));
	}
}

static uint32_t as_comm(struct profile *profile, uint32_t name)
{
	return profile_add_text(profile, "%.*s", COMM_LENGTH, profile_text(profile, name));
}

static void rename_threads(struct profile *profile, const struct run_sets *run_sets,
			   const struct same_name_objects *objects)
{
	uint32_t old_name = as_comm(profile, objects->key),
		 new_name = as_comm(profile, objects->new_name);

	vector_each (thread, &profile->threads) {
		if (thread->name == old_name && side_of_run(run_sets, thread->key.run) == BEFORE)
			thread->name = new_name;
	}
}

void match_objects(struct profile *profile, const struct run_sets *run_sets,
		   const struct diagnostics *diagnostics)
{
	SCOPED(matcher_deinit) struct matcher matcher = { .profile = profile };

	gather(&matcher, run_sets);
	// On a whole machine, a program that only one side has is no other's new name.
	if (!run_sets->are_periods || !(profile->runs.items[0].row.flags & RUN_SYSTEM_WIDE))
		pair_up(&matcher, diagnostics);
	vector_each (objects, &matcher.by_name) {
		if (objects->new_name)
			rename_threads(profile, run_sets, objects);
	}
	for (uint32_t id = 0; id < profile->objects.count; id++) {
		struct profile_object *object = &profile->objects.items[id];

		// A JIT's name holds its pid.
		object->shown_as = object->key.kind == OBJECT_JIT
					   ? strings_add(&profile->strings, "[JIT]")
					   : objects_named(&matcher, id)->new_name;
	}
}

struct builds {
	uint32_t key; // An object's name.
	uint32_t count;
};

// The functions of one object that print alike.
struct homonyms {
	struct {
		uint32_t object_name, plain_name;
	} key;
	bool are_told_apart_unevenly;
};

static bool is_nameless(const struct view *view, const struct frame *frame)
{
	const char *object = view_text(view, frame->key.object_name),
		   *name = view_text(view, frame->plain_name);

	return text_starts_with(name, object) && text_starts_with(name + strlen(object), "+0x");
}

void match_frames(struct view *view)
{
	struct profile *profile = view->profile;
	SCOPED(intern_free) INTERN(struct builds) builds = { 0 };
	SCOPED(intern_free) INTERN(struct homonyms) homonyms = { 0 };

	for (uint32_t id = 0; id < profile->objects.count; id++) {
		const struct profile_object *object = &profile->objects.items[id];

		// With no identity, it may be another build on each side.
		intern_item(&builds, name_object(profile, id))->count +=
			object->key.build_id || object->key.content_hash ? 1 : 2;
	}

	// A label is longer than the name only if that build had a homonym among its samples.
	vector_each (frame, &view->frames) {
		intern_item(&homonyms, { frame->key.object_name, frame->plain_name })
			->are_told_apart_unevenly |=
			frame->key.label == frame->plain_name ||
			strstr(view_text(view, frame->key.label), " #");
	}
	vector_each (frame, &view->frames) {
		if (intern_item(&builds, frame->key.object_name)->count < 2)
			continue;
		if (is_nameless(view, frame))
			frame->key.label = strings_add(&profile->strings, NAMELESS_CODE);
		else if (intern_item(&homonyms, { frame->key.object_name, frame->plain_name })
				 ->are_told_apart_unevenly)
			frame->key.label = frame->plain_name;
	}
	match_folded_frames(view);
}
